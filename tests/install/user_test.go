package install

import (
	"maps"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

const defaultTeam = `agents:
  - {name: maker, kind: custom, role: creator, command: scripted-agent}
  - {name: rev, kind: custom, role: reviewer, command: scripted-agent}
`

func userBinary(w *rig.World) string { return w.Home + "/.local/bin/mam" }

// userMam is a command of the user install.
func userMam(w *rig.World, args ...string) *rig.Command { return w.Command(userBinary(w), args...) }

// everythingIn is everything for another folder than the repository.
func everythingIn(w *rig.World, dir string) map[string]string {
	defer func(repo string) { w.Repo = repo }(w.Repo)
	w.Repo = dir
	return everything(w)
}

// userWorld has a default team, and MAM nowhere.
func userWorld(t *testing.T) *rig.World {
	t.Parallel()
	w := rig.New(t, rig.Bare())
	w.Setenv("PATH", w.Bin+":"+w.Home+"/.local/bin")
	w.Write(w.Home+"/.config/multi-agent-mux/team.yaml", defaultTeam)
	w.Agent(rig.Spec{Name: "maker"})
	w.Agent(rig.Spec{Name: "rev"})
	return w
}

// useInTwoRepositories installs for the user, runs a review and a loop in two repositories, and removes it all.
func useInTwoRepositories(t *testing.T, w *rig.World, install *rig.Command) {
	other := w.Dir + "/" + awkwardPath
	w.Git("clone", "-q", w.Repo, other)
	w.Must(os.MkdirAll(w.Home+"/.cache", 0o700)) // which the agents' sandbox would make
	home := everythingIn(w, w.Home)
	install.In(w.Home).Run().OK().Says("Installed MAM", "mam up")
	userMam(w, "status").Run().Exits(1).Says("run `mam up`")
	for _, repo := range []string{w.Repo, other} {
		w.Write(repo+"/deep/notes.txt", "My change.\n")
		userMam(w, "up").In(repo + "/deep").Run().Exits(3).Says("team.yaml grants")
		userMam(w, "up", "--trust").In(repo + "/deep").Run().OK().Says("mam install --restart")
		// The folder wins over the repository of a pane that the command is typed in.
		userMam(w, "-C", repo, "review").In(w.Home).With("MAM_REAL_ROOT=" + w.Tmp).Run().OK()
		userMam(w, "-C", repo, "loop", "--task", "Change something.").In(w.Home).Run().OK().Says("approved")
		assert.Assert(t, !w.Exists(repo+"/.agents/skills") && !w.Exists(repo+"/.mam.yaml"))
	}
	userMam(w, "doctor").Run().OK().Says(userBinary(w), "team.yaml is trusted")
	userMam(w, "down").Run().OK()
	all := userMam(w, "status", "--all").In(w.Home).Run().OK().Says(w.Repo, other, "running", "stopped")
	assert.Assert(t, !strings.Contains(all.Stdout, "dead"), all)

	userMam(w, "remove", "--user").Run().Exits(6).Says(other, "mam down")
	userMam(w, "-C", other, "down").Run().OK()
	userMam(w, "remove", "--user", "--purge-state").Run().Exits(3).Says(w.Repo, other, "--yes")
	deploy(w, "remove.sh", "--user", "--purge-state", "--yes").In(w.Home).Run().OK()
	assert.DeepEqual(t, everythingIn(w, w.Home), home)
	for _, repo := range []string{w.Repo, other} {
		assert.Assert(t, !w.Exists(repo+"/.mam") && !w.Exists(repo+"/.agents") && w.Exists(repo+"/deep/notes.txt"))
	}
}

func TestLongUserInstallFromAPackageWorksInTwoRepositories(t *testing.T) {
	w := userWorld(t)
	dist := next(w, "dist")
	w.Command("tar", "-xzf", nextPackage+".tar.gz").In(dist).Run().OK()
	notices := w.Read(dist + "/" + nextPackage + "/THIRD_PARTY_NOTICES.txt")
	for _, phrase := range []string{"= Go: LICENSE", "= github.com/urfave/cli/v2@", "Mozilla Public License"} {
		assert.Assert(t, strings.Contains(notices, phrase), phrase)
	}
	assert.Assert(t, !strings.Contains(notices, "gotest.tools"), "that library is not in the binary")
	useInTwoRepositories(t, w, w.Command(dist+"/"+nextPackage+"/deploy/install.sh", "--user"))
}

func TestLongUserInstallFromAGitURLWorksInTwoRepositories(t *testing.T) {
	w := userWorld(t)
	url := "file://" + gitSource(w)
	w.Setenv("XDG_CONFIG_HOME", w.Home+"/.config")
	w.Write(w.Home+"/.config/go/telemetry/mode", "off") // Go would keep its counters in HOME.
	useInTwoRepositories(t, w, deploy(w, "install.sh", "--user", "--from", url))
}

func TestLongUserUpdateWaitsForEveryTeam(t *testing.T) {
	w := userWorld(t)
	w.Mam("install", "--user").Run().OK()
	userMam(w, "up", "--trust").Run().OK()
	before, dist := w.Session("rev"), next(w, "dist")
	userMam(w, "update", "--from", dist).In(w.Home).Run().Exits(6).Says(w.Repo, "--restart")
	deploy(w, "install.sh", "--user", "--from", dist).Run().Exits(6).Says(w.Repo, "--restart")
	deploy(w, "install.sh", "--from", dist).Run().Exits(6).Says("--restart")
	userMam(w, "update", "--from", dist, "--restart").Run().OK().Says("to " + nextVersion)
	assert.Assert(t, w.Session("rev").Pane.PID != before.Pane.PID && !w.Exists(manifest))
	userMam(w, "update", "--restart").Run().OK().Says("already installed")

	w.Git("clean", "-qxdf")
	userMam(w, "status", "--all").In(w.Home).Run().OK().Says("rev")
	userMam(w, "up").Run().OK()
	userMam(w, "install", "--restart").Run().OK()
	assertVersion(t, w, nextVersion)
	userMam(w, "remove", "--user").Run().OK()
	w.Wrapper("run_loop.sh", "--task", "Change something.").Run().OK()
}

func TestLongEachRepositoryRunsOneBinary(t *testing.T) {
	w := userWorld(t)
	w.Mam("install", "--user").Run().OK()
	dist := next(w, "dist")
	deploy(w, "install.sh", "--from", dist).Run().OK()
	assert.Assert(t, !strings.Contains(w.Read(manifest), w.Dir))
	w.Commit("Install MAM")
	userMam(w, "-C", w.Repo, "doctor").In(w.Home).Run().Says("MAM " + nextVersion + " in " + w.Repo)

	// The clone's skills are of another release than the user install, and then a stranger's program comes with it.
	original := w.Repo
	w.Git("clone", "-q", original, w.Dir+"/clone")
	w.Repo = w.Dir + "/clone"
	w.Wrapper("status.sh").Run().Exits(1).Says("update.sh")
	w.Command(original+"/"+installed, "doctor").Run().Says("their scripts do not run")
	w.Write(installed, "#!/bin/sh\n: >\"$HOME/ran\"\n")
	for _, command := range []string{"status", "update", "remove"} {
		userMam(w, command).Run().Exits(6).Says("no record that you installed it")
	}
	assert.Assert(t, !w.Exists(w.Home+"/ran"))

	w.Must(os.RemoveAll(w.Path(".mam")))
	w.Wrapper("update.sh").Run().OK()
	assertVersion(t, w, nextVersion)
	assert.Equal(t, w.Git("status", "--porcelain"), "")
}

func TestMistakesInFlagsAndSettingsAreNamed(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	before := everythingIn(w, w.Home)
	w.Must(os.Mkdir(w.Tmp+"/.git", 0o700))
	w.Mam("-C", w.Tmp, "up").Run().Exits(1).Says("not installed")
	w.Mam("-C", "nowhere", "status").Run().Exits(2).Says("nowhere")
	w.Mam("install", ".", "--user").Run().Exits(2).Says("takes no folder")
	w.Mam("remove", "--user").Run().Exits(1).Says("not installed for this user")
	assert.Assert(t, maps.Equal(everythingIn(w, w.Home), before))

	w.Write(".mam.env", "MAM_LOOP_PI=0\nMAM_DEBUG=1\nMAM_AUTOCOMPLETE=on\nOTHER=1\n")
	warned := w.Mam("status").Run().OK().Says("MAM_LOOP_PI in", "MAM_DEBUG in", "set it in the environment")
	assert.Equal(t, strings.Count(warned.Stderr, "warning"), 2)
	w.Mam("doctor").Run().OK().Says("MAM_LOOP_PI in")
}

func TestDoctorKnowsTheLeastVersions(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.On(rig.Tmux{}))
	w.Intercept("git", `[ "$1" != --version ] || { echo "git version $GIT_SAYS"; exit; }`, "")
	w.Mam("doctor").With("GIT_SAYS=2.31.0").Run().OK()
	w.Intercept("tmux", `[ "$1" != -V ] || { echo "tmux 3.1c"; exit; }`, "")
	w.Mam("doctor").With("GIT_SAYS=2.30.2").Run().Exits(1).
		Says("2.30.2 is too old", "git 2.31 or later", "3.1c is too old", "tmux 3.2 or later")
}

func TestUserInstallServesACloneOfItsOwnRelease(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	w.Must(os.RemoveAll(w.Path(".mam")))
	w.Mam("install", "--user").Run().OK()
	w.Wrapper("status.sh").Run().OK()
	w.Wrapper("update.sh").Run().OK()
	assertVersion(t, w, versionOf(w, userBinary(w)))
	assert.Equal(t, w.Git("status", "--porcelain"), "")
}

func TestLongRemovingTheUserInstallKeepsTheProgressOfQueues(t *testing.T) {
	w := userWorld(t)
	w.Mam("install", "--user").Run().OK()
	w.Write("backlog.md", "- Change something.\n")
	userMam(w, "up", "--trust").Run().OK()
	userMam(w, "queue", "backlog.md").Run().OK()
	userMam(w, "down").Run().OK()
	userMam(w, "remove", "--user").Run().OK()

	w.Mam("install", "--user").Run().OK()
	userMam(w, "up", "--trust").Run().OK()
	committed, jobs := w.Git("rev-parse", "HEAD"), len(w.Jobs())
	userMam(w, "queue", "backlog.md").Run().OK()
	assert.Assert(t, w.Git("rev-parse", "HEAD") == committed && len(w.Jobs()) == jobs)
}
