package install

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

const awkwardPath = `it's "my" 저장소 $HOME/a\b`

func TestLongUsersFilesSurviveInstallUpdateAndRemove(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Bare(), rig.RepoAt(awkwardPath))
	allowGo(w)
	for _, name := range []string{
		"AGENTS.md", ".agents/skills/own/SKILL.md", ".claude/skills/own/SKILL.md", ".claude/settings.json",
		".agents/mam/briefs/review.md",
	} {
		w.Write(name, "the user's "+name)
	}
	w.Write(".gitignore", "*.log")
	w.Write(".mam.env", "MAM_AUTOCOMPLETE=on")
	w.Must(os.Symlink("AGENTS.md", w.Path("CLAUDE.md")))
	w.Commit("Add my own files")
	before := everything(w)

	deploy(w, "install.sh", w.Repo).In(w.Home).Run().OK().Says("Installed MAM")
	assertVersion(t, w, versionOf(w, w.Programs.Mam))
	once := everything(w)
	deploy(w, "install.sh").Run().OK().Says("already installed")
	assert.DeepEqual(t, everything(w), once)

	deploy(w, "update.sh", w.Repo, "--from", next(w, "dist")).In(w.Home).Run().OK().Says("to " + nextVersion)
	assertVersion(t, w, nextVersion)
	w.Wrapper("status.sh").Run().OK()
	deploy(w, "remove.sh", w.Repo).In(w.Home).Run().OK()
	assert.DeepEqual(t, everything(w), before)
	deploy(w, "remove.sh").With("MAM_BIN=" + w.Programs.Mam).Run().Exits(1).Says("not installed")
}

func TestPackageNeedsNeitherGoNorItselfAfterwards(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Bare())
	dist := next(w, "dist")
	w.Command("tar", "-xzf", nextPackage+".tar.gz").In(dist).Run().OK()
	w.Command(dist+"/"+nextPackage+"/deploy/install.sh", w.Repo).Run().OK()
	w.Command(dist+"/"+nextPackage+"/deploy/remove.sh", w.Repo).Run().OK()
	deploy(w, "install.sh", w.Repo, "--from", nextPackage+".tar.gz").In(dist).Run().OK()
	w.Wrapper("update.sh").Run().OK().Says("already installed")
	w.Must(os.RemoveAll(dist))
	assertVersion(t, w, nextVersion)
	runLoop(w)
}

func TestLongGitURLGivesACloneTheSameRelease(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Bare())
	allowGo(w)
	source := next(w, "source")
	w.Git("init", "-q", source)
	w.Git("-C", source, "add", "-A")
	w.Git("-C", source, "commit", "-qm", "Release")
	deploy(w, "install.sh", "--from", "file://"+source).Run().OK()
	w.Commit("Install MAM")
	w.Write(source+"/skills/lib.sh", "exit 99\n")
	w.Git("-C", source, "commit", "-qam", "Move on")

	w.Git("clone", "-q", w.Repo, w.Dir+"/teammate's clone")
	w.Repo = w.Dir + "/teammate's clone"
	_, remedy, _ := strings.Cut(w.Wrapper("status.sh").Run().Exits(1).Stderr, "run: ")
	w.Command("bash", "-c", remedy).In(w.Home).Run().OK()
	assert.Equal(t, w.Git("status", "--porcelain"), "")
	w.Must(os.RemoveAll(source))
	assertVersion(t, w, nextVersion)
	runLoop(w)
}

func TestDownloadedPackageIsRecordedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Bare())
	w.AddTools("curl")
	if !w.Exists(w.Bin + "/curl") {
		t.Skip("curl is not installed")
	}
	server := httptest.NewServer(http.FileServer(http.Dir(next(w, "dist"))))
	defer server.Close()
	url := server.URL + "/" + nextPackage + ".tar.gz"
	result := deploy(w, "install.sh", "--from", strings.Replace(url, "//", "//me:secret@", 1)).Run().OK()
	assert.Assert(t, !strings.Contains(w.Read(manifest)+result.Stdout+result.Stderr, "secret"))

	// A teammate installed it on another kind of machine.
	w.Write(manifest, strings.Replace(w.Read(manifest), target, "other-cpu", 1))
	w.Must(os.RemoveAll(w.Path(".mam")))
	w.Wrapper("update.sh").Run().OK()
	assertVersion(t, w, nextVersion)
	w.Wrapper("update.sh").Run().OK().Says("already installed")
}

func TestBadInstallSaysWhyAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Bare())
	dist := next(w, "dist")
	archive := "/" + nextPackage + ".tar.gz"
	w.Write(w.Dir+"/unlisted"+archive, w.Read(dist+archive))
	w.Write(w.Dir+"/cut"+archive, w.Read(dist + archive)[:1000])
	w.Write(w.Dir+"/cut/SHA256SUMS", w.Read(dist+"/SHA256SUMS"))
	w.Write(".agents/skills/lib.sh", "the user's own")
	before := everything(w)
	for _, bad := range []struct {
		code int
		says string
		args []string
	}{
		{1, "needs Go", nil},
		{1, "does not match", []string{"--from", w.Dir + "/cut" + archive}},
		{1, "put the release's SHA256SUMS beside it", []string{"--from", w.Dir + "/unlisted" + archive}},
		{1, "does not exist", []string{"--from", "nowhere"}},
		{1, "holds no MAM release", []string{"--from", w.Home}},
		{1, "cannot clone", []string{"--from", "file://" + w.Home}},
		{1, "is not MAM", []string{"--from", "file://" + w.Repo}},
		{2, "neither a path nor a plain URL", []string{"--from", "--upload-pack=true"}},
		{2, "--from needs", []string{"--from"}},
		{2, "is not a folder", []string{"nowhere"}},
		{2, "unknown: --force", []string{"--from", dist, "--force"}},
		{6, "lib.sh is not MAM's", []string{"--from=" + dist}},
	} {
		deploy(w, "install.sh", bad.args...).Run().Exits(bad.code).Says(bad.says)
		assert.DeepEqual(t, everything(w), before)
	}
}

func TestRemoveWaitsForTheTeamAndKeepsItsState(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	w.Create(rig.Spec{Name: "rev"})
	deploy(w, "remove.sh").Run().Exits(6).Says("rev", "mam down")
	w.Mam("stop", "--session", "rev").Run().OK()
	deploy(w, "remove.sh", "--purge-state").Run().Exits(3).Says("--yes")
	deploy(w, "remove.sh").Run().OK().Says("Kept " + w.Path(".mam"))
	assert.Assert(t, !w.Exists(installed) && !w.Exists(".agents") && w.Exists(".mam/agent-sessions.yaml"))
	deploy(w, "remove.sh", "--purge-state", "--yes", "--from", next(w, "dist")).Run().OK()
	assert.Assert(t, !w.Exists(".mam"))
}
