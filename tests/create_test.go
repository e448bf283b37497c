package tests

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestCreateWithDefaults(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		a := w.Agent(rig.Spec{Name: "my-projects-web-app-creator-claude"})
		w.Link("claude", w.ScriptedAgent)
		w.Wrapper("create_session.sh", "--agent", "claude", "--role", "creator").Run().OK().Says(a.Name, "attach")

		got := a.Status()
		want := rig.Session{
			Name: a.Name, Agent: "claude", Role: "creator", Status: "running", State: "idle", Mux: w.Mux.Name(),
			Server: "mam", Label: "my-projects-web-app", ConversationID: a.Launch().Args[1],
		}
		want.Pane.ID, want.Pane.PID, want.Pane.Cwd = w.Mux.Panes(w)[0], a.Launch().PID, w.Repo
		assert.Equal(t, got, want)

		onboarding := a.Job(1)
		assert.Equal(t, onboarding.Kind+" "+onboarding.Status, "onboard completed")
		assert.Assert(t, cmp.Contains(w.Read(w.JobFile(onboarding.ID, "brief.md")), "creator"))
		assert.Equal(t, w.Git("status", "--porcelain"), "")
		state, err := os.Stat(w.Path(".mam"))
		assert.NilError(t, err)
		assert.Equal(t, state.Mode().Perm(), os.FileMode(0o700))
	}, rig.RepoAt("My_Projects/Web_App"))
}

func TestCreatePassesItsSettingsOn(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	creator := w.Create(rig.Spec{Name: "maker", Kind: "claude", Role: "creator", Flags: []string{
		"--label", "the team", "--model", "small", "--allow", "go test", "--writable", w.Tmp, "--", "--extra", "a b;",
	}})
	assert.Equal(t, creator.Status().Label, "the team")
	args := strings.Join(creator.Launch().Args, "|")
	assert.Assert(t, strings.Contains(args, "small") && strings.HasSuffix(args, "|--extra|a b;"), args)
	granted := claudeSettings(w, creator).Permissions
	assert.Assert(t, cmp.Contains(granted.Allow, "Bash(go test)"))
	assert.Assert(t, cmp.Contains(granted.AdditionalDirectories, w.Tmp))
	assert.Assert(t, !slices.Contains(granted.Deny, "Edit") && !slices.Contains(granted.Deny, "Bash"))

	for _, role := range []string{"planner", "reviewer"} {
		settings := claudeSettings(w, w.Create(rig.Spec{Name: role, Kind: "claude", Role: role}))
		assert.Assert(t, cmp.Contains(settings.Permissions.Deny, "Edit"))
	}
	assert.Assert(t, !w.Exists(w.Home+"/.claude/settings.json") && !w.Exists(w.Home+"/.claude.json"))

	custom := w.Agent(rig.Spec{Name: "custom", Flags: []string{"--", "it's", "$HOME"}})
	custom.Create().Run().OK().Says("cannot enforce")
	assert.DeepEqual(t, custom.Launch().Args, []string{"it's", "$HOME"})
}

func TestOnboardingNamesTheTeamAndComesBeforeTheFirstJob(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Create(rig.Spec{Name: "the-maker", Role: "creator"})
	a := w.Create(rig.Spec{Name: "rev", Onboard: true, Flags: []string{"--submit-job", "Look around."}})
	assert.Equal(t, a.Job(1).Kind+" "+a.Job(2).Kind, "onboard task")
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(a.Job(1).ID, "brief.md")), "the-maker"))
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(a.Job(2).ID, "brief.md")), "Look around."))
	w.WaitJob(a.Job(2).ID).Run().OK().Says("Finished task 1.")
}

func TestOneOfTwoCreatesOfANameWins(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		a := w.Agent(rig.Spec{Name: "twin"})
		first, second := a.Create().Start(), a.Create().Start()
		assert.Assert(t, (first.Wait().Code == 0) != (second.Wait().Code == 0), "%s\n%s", first.Wait(), second.Wait())
		assert.DeepEqual(t, w.Mux.Panes(w), []string{a.Status().Pane.ID})
	})
}

func TestInterruptedCreateLeavesNothing(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		a := w.Agent(signalling("slow", rig.Script{Start: "signal starting; await never"}))
		create := a.Create().Start()
		w.Await("starting")
		create.Signal(syscall.SIGINT)
		create.Wait().Exits(130)
		assert.Assert(t, cmp.Len(w.Sessions(), 0))
		assert.Assert(t, cmp.Len(w.Mux.Panes(w), 0))
		assert.Assert(t, !rig.Alive(a.Launch().PID))
	})
}

func TestAgentInAWorktreeAnswersToTheSameRoot(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := w.Create(rig.Spec{Name: "maker", Role: "creator", Flags: []string{"--worktree", "fix/leap"},
		Jobs: rig.Jobs{"*": `
		status=$(env -u MAM_REAL_ROOT .agents/skills/*-status/scripts/status.sh --json)
		answer "$(git branch --show-current) $status"`}})
	assert.Assert(t, a.Launch().Dir != w.Repo)
	a.Submit("Work.").Run().OK().Says("fix/leap", `"name":"maker"`)
	assert.Equal(t, w.Git("status", "--porcelain", "--branch"), "## main")
}
