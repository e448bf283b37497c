package tests

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// variablesOf is the environment that an agent was launched with.
func variablesOf(a *rig.Agent) map[string]string {
	variables := map[string]string{}
	for _, entry := range a.Launch().Env {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return variables
}

func TestAgentGetsTheCallersEnvironment(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		w.Agent(rig.Spec{Name: "first"}).Create().With("FOO=old", "STALE=yes").Run().OK()
		a := w.Agent(rig.Spec{Name: "second"})
		odd := "two\nlines; $(id) #{host} '한글'"
		a.Create().With("FOO=new", "ODD="+odd, "LONG="+strings.Repeat("x", 60_000), "TERM=the-callers").Run().OK()

		got := variablesOf(a)
		for name, want := range map[string]string{
			"FOO": "new", "STALE": "", "ODD": odd, "MAM_SESSION": "second", "MAM_REAL_ROOT": w.Repo,
			"MAM_BIN": w.Path(".mam/bin/mam"), "MAM_CONVERSATION_ID": a.Status().ConversationID,
		} {
			assert.Check(t, cmp.Equal(got[name], want), name)
		}
		assert.Equal(t, len(got["LONG"]), 60_000)
		assert.Assert(t, got["TERM"] != "" && got["TERM"] != "the-callers", got["TERM"])
	})
}

func TestMarksOfANestedAgentAreNotInherited(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		marks := []string{"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"}
		for _, name := range marks {
			w.Setenv(name, "outer")
		}
		for _, kind := range []string{"custom", "claude"} {
			got := variablesOf(w.Create(rig.Spec{Name: kind, Kind: kind}))
			for _, name := range marks {
				assert.Check(t, cmp.Equal(got[name], ""), "%s of %s", name, kind)
			}
		}
	})
}

func TestSecretsReachNoFileAndNoCommandLine(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		const secret = "dummy-key-4f1c9e"
		w.Setenv("ANTHROPIC_API_KEY", secret)
		a := w.Create(signalling("worker", rig.Script{}))
		a.Submit("Work.").Run().OK()
		assert.Equal(t, variablesOf(a)["ANTHROPIC_API_KEY"], secret)
		w.Command("grep", "-rl", secret, w.Repo, w.Tmp, w.Home).Run().Exits(1)
		for _, pid := range w.Processes() {
			line, _ := (&process.Process{Pid: int32(pid)}).Cmdline()
			assert.Assert(t, !strings.Contains(line, secret), line)
		}
	})
}

// The sandbox is a real one: its own pid namespace, and a file system that is read-only but for the job folders.
func TestSandboxedAgentFinishesItsJob(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.AddTools("unshare", "mount")
	w.Write(w.Bin+"/sandbox", `#!/bin/sh
exec unshare --map-root-user --mount --pid --fork --mount-proc sh -ec '
	mount --bind "$0" "$0" && mount --rbind "$RIG_WORLD" "$RIG_WORLD" && mount -o remount,bind,ro "$RIG_WORLD"
	cd "$PWD" && ! touch "$HOME/outside" 2>/dev/null && exec "$@"' "$@"
`)
	if runtime.GOOS != "linux" || w.Command("sandbox", w.Repo, "true").Run().Code != 0 {
		t.Skip("this system allows no namespaces")
	}
	for name, writable := range map[string]string{"workspace": w.Repo, "job-folders": w.Path(".mam/jobs")} {
		a := w.Create(rig.Spec{
			Name: name, Jobs: rig.Jobs{"*": `report ok; sandbox ` + writable + ` "$MAM_BIN" job done "$JOB"`},
		})
		a.Submit("Work.").Run().OK()
		assert.Equal(t, a.Job(1).Ending(), "completed done")
	}
}

func TestAgentOutsideTheControlRootMayWriteItsReports(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	elsewhere := w.Dir + "/elsewhere"
	w.Must(os.Mkdir(elsewhere, 0o700))
	spec := signalling("worker", rig.Script{})
	spec.Flags = []string{"--workspace", elsewhere}
	a := w.Create(spec)
	assert.Equal(t, a.Launch().Dir, elsewhere)
	assert.Assert(t, slices.Contains(claudeSettings(w, a).Permissions.AdditionalDirectories, w.Path(".mam/jobs")))
	a.Submit("Work.").Run().OK()
	assert.Assert(t, !w.Exists(elsewhere+"/.mam"))
}

type givenSettings struct {
	Hooks       map[string][]struct{ Hooks []struct{ Command string } }
	Permissions struct{ Allow, Deny, AdditionalDirectories []string }
}

// claudeSettings reads the file that an agent was given with --settings.
func claudeSettings(w *rig.World, a *rig.Agent) (settings givenSettings) {
	args := a.Launch().Args
	w.Command("cat", args[slices.Index(args, "--settings")+1]).Run().JSON(&settings)
	return settings
}
