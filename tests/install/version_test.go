package install

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

// gitSource is a repository of the next release, tagged "first".
func gitSource(w *rig.World) string {
	allowGo(w)
	source := next(w, "source")
	w.Git("init", "-q", source)
	w.Git("-C", source, "add", "-A")
	w.Git("-C", source, "commit", "-qm", "Release")
	w.Git("-C", source, "tag", "first")
	return source
}

func TestLongUpdateRestoresTheRecordedBuildAndKeepsToAPin(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Bare())
	source := gitSource(w)
	deploy(w, "install.sh", "--from", source).Run().OK()
	assert.Assert(t, !strings.Contains(w.Read(manifest), w.Dir))
	w.Commit("Install MAM")
	first := w.Read(installed)
	isFirst := func() bool { return w.Read(installed) == first }

	// The second build has the same version number and the same skills.
	w.Git("-C", source, "commit", "-qm", "Move on", "--allow-empty")
	w.Wrapper("update.sh").Run().OK()
	assert.Assert(t, !isFirst())
	w.Commit("Update MAM")
	w.Git("revert", "--no-edit", "HEAD")
	w.Command(w.Path(installed), "doctor").Run().Exits(1).Says("another build")
	w.Wrapper("update.sh").Run().OK()
	assert.Assert(t, isFirst())
	assert.Equal(t, w.Git("status", "--porcelain"), "")

	w.Wrapper("update.sh", "--to", "nowhere").Run().Exits(1).Says("no tag, branch or commit nowhere")
	w.Wrapper("update.sh", "--to", "--upload-pack=true").Run().Exits(2)
	w.Wrapper("update.sh", "--to", "first").Run().OK()
	w.Wrapper("update.sh").Run().OK().Says("pinned to first", "already installed")
	assert.Assert(t, isFirst())
	w.Wrapper("update.sh", "--to", "latest").Run().OK()
	assert.Assert(t, !isFirst() && !strings.Contains(w.Read(manifest), `"pin"`))
}

func TestLongUpdateInstallsNoOtherVersionThanTheOneAskedFor(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Bare())
	deploy(w, "install.sh", "--from", next(w, "dist")).Run().OK()
	w.Wrapper("update.sh", "--to", "v"+nextVersion).Run().OK()
	w.Wrapper("update.sh", "--to", "98.0.0").Run().Exits(1).Says("mam-98.0.0-", "does not exist")

	w.Write(manifest, strings.Replace(w.Read(manifest), "sha256:", "sha256:0", 2))
	before := everything(w)
	w.Wrapper("update.sh").Run().Exits(1).Says("no longer has the build")
	assert.DeepEqual(t, everything(w), before)

	// A teammate has neither the binary nor the installer's packages.
	w.Must(os.RemoveAll(w.Path(".mam")))
	w.Wrapper("update.sh").With("HOME="+w.Tmp).Run().Exits(1).Says("of MAM "+nextVersion, "--from")
}

func TestLongPathInAnOlderManifestMovesToTheUsersState(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	dist := next(w, "dist")
	w.Write(manifest, strings.Replace(w.Read(manifest), `"source": ""`, `"source": "`+dist+`"`, 1))
	w.Mam("install").Run().OK()
	assert.Assert(t, !strings.Contains(w.Read(manifest), dist))
	w.Wrapper("update.sh").Run().Exits(3).Says(dist)
}

// Each shell completes from the file that the user install wrote. A shell that is not installed is skipped.
func TestShellsLoadTheInstalledCompletion(t *testing.T) {
	w := userWorld(t)
	w.Mam("install", "--user").Run().OK()
	for shell, script := range map[string]string{
		"bash": `. ~/.local/share/bash-completion/completions/mam
			COMP_WORDS=(mam job sub) COMP_CWORD=2; _mam_complete; echo "${COMPREPLY[*]}"`,
		"fish": `complete --do-complete "mam job sub"`,
		"zsh": `zmodload zsh/zpty; zpty shell zsh -f
			zpty -w shell 'fpath=(~/.local/share/zsh/site-functions $fpath); autoload -U compinit; compinit -uD'
			zpty -w shell $'mam job sub\t\C-aecho \C-e END$?'
			zpty -r shell printed '*END0*'; print -r -- $printed`,
	} {
		t.Run(shell, func(t *testing.T) {
			path, err := exec.LookPath(shell)
			if err != nil {
				t.Skip(shell + " is not installed")
			}
			w.Link(shell, path)
			w.Command(path, "-c", script).With("TERM=xterm").Run().OK().Says("submit")
		})
	}
}
