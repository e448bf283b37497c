package hermes

import (
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

const id = "20261225_173619_39384c"

func TestScreens(t *testing.T) {
	for name, want := range map[string]agent.Status{
		"idle":       {State: agent.Idle},
		"working":    {State: agent.Working},
		"permission": {State: agent.Blocked, Dialog: "a permission prompt"},
		"confirm":    {State: agent.Blocked, Dialog: "a permission prompt"},
		"question":   {State: agent.Blocked, Dialog: "a question"},
		"setup":      {State: agent.Blocked, Dialog: "Run setup now?"},
	} {
		assert.Check(t, cmp.Equal(read(*agenttest.Screen(t, name)), want), name)
	}
	assert.Check(t, cmp.Regexp(`^half a sentence .*\n.* end$`, read(*agenttest.Screen(t, "typed")).Input))
}

func TestThePromptIsNotInput(t *testing.T) {
	rule := strings.Repeat("─", 40) + "\n"
	for row, input := range map[string]string{"❯": "", "work ❯": "", "work ❯ a b": "a b", "⚔ a": "a"} {
		assert.Check(
			t,
			cmp.Equal(read(mux.Screen{Styled: rule + row + "\n" + rule}),
				agent.Status{State: agent.Idle, Input: input}),
			row,
		)
	}
}

func TestOutputIsNotTakenForTheErasedBox(t *testing.T) {
	rule := strings.Repeat("─", 40) + "\n"
	for _, styled := range []string{
		rule + "● hello\n" + rule, rule + "  ┊ read a.md\n", rule + "⚡ Interrupted\n", rule + "  ┊ read a.md\n" + rule,
	} {
		assert.Check(t, cmp.Equal(read(mux.Screen{Styled: styled}).State, agent.Unknown), styled)
	}
	narrow := mux.Screen{Styled: " ⚕ m · 3s\n" + rule + "❯ a\n"}
	assert.Equal(t, read(narrow), agent.Status{State: agent.Idle, Input: "a"})
}

// installed puts a hermes with one plugin of its own in the settings.
func installed(t *testing.T, settings registry.Settings) agent.Launch {
	dir := t.TempDir()
	agenttest.Append(t, filepath.Join(dir, "plugins/web/plugin.yaml"), "name: web")
	settings.Command = agenttest.Program(t, "echo 'Install directory: "+dir+"'")
	return agenttest.Launch(t, Kind(), settings)
}

func TestPermissions(t *testing.T) {
	for _, test := range []struct {
		level       registry.Permissions
		sandboxed   bool
		args, given string
	}{
		{registry.ReadOnly, true, "--yolo --toolsets=" + toolsets, "guard shell"},
		{registry.Workspace, false, "--yolo --toolsets=" + toolsets, "guard"},
		{registry.Full, false, "--yolo", ""},
	} {
		launch := installed(t, registry.Settings{Permissions: test.level})
		launch.Sandboxed = test.sandboxed
		command, err := Kind().Launch(t.Context(), launch)
		assert.NilError(t, err)
		assert.Check(t, cmp.Equal(strings.Join(command.Argv[3:], " "), test.args))
		settings := agenttest.Read(t, launch.StateDir+"/plugins/mam/mam.json")
		for _, key := range []string{"guard", "shell"} {
			assert.Check(t, cmp.Equal(strings.Contains(settings, `"`+key+`":`), strings.Contains(test.given, key)), key)
		}
	}
}

// These screens are rebuilt from the source of versions after the tested one.
func TestScreensOfLaterVersions(t *testing.T) {
	rule := strings.Repeat("─", 40) + "\n"
	const example = "\x1b[3m\x1b[38;5;136mFind and fix a failing test\x1b[0m\n"
	for styled, want := range map[string]agent.Status{
		rule + "❯ " + example + rule:                          {State: agent.Idle},
		rule + "❯ \x1b[0;3;38;5;3mAn example\x1b[0m\n" + rule: {State: agent.Idle},
		rule + "❯ \x1b[38;5;3mFind a test\x1b[0m\n" + rule:    {State: agent.Idle, Input: "Find a test"},
		rule + "\x1b[3m☤ ❯ msg=interrupt\x1b[0m\n" + rule:     {State: agent.Working},
		" ☤ m · 3s\n" + rule + "❯ " + example:                 {State: agent.Idle},
	} {
		assert.Check(t, cmp.Equal(read(mux.Screen{Styled: styled}), want), styled)
	}
}

func TestHermesKeepsItsOwnPluginsThroughEveryLaunch(t *testing.T) {
	launch := installed(t, registry.Settings{Permissions: registry.Full})
	for range 2 {
		command, err := Kind().Launch(t.Context(), launch)
		assert.NilError(t, err)
		plugins := agent.FlagValue(command.Env, pluginsVariable)
		assert.Equal(t, agenttest.Read(t, plugins+"/web/plugin.yaml"), "name: web\n")
		assert.Equal(t, agenttest.Read(t, plugins+"/mam/__init__.py"), plugin)
	}
}

func TestPurgeDeletesOnlyTheExactSessionInItsProfile(t *testing.T) {
	const (
		exact    = `echo '{"id":"` + id + `","messages":[{}]}'`
		reworded = `echo 'Keine Sitzung ` + id + `' >&2; exit 1`
	)
	for name, c := range map[string]struct{ export, deletion, list, calls, err string }{
		"stored":      {export: exact, deletion: "echo Deleted session", calls: "export delete"},
		"absent":      {export: `echo "Session '` + id + `' not found."`, calls: "export"},
		"a longer ID": {export: `echo '{"id":"` + id + `ab"}'`, calls: "export"},
		"locked":      {export: "echo Error: Could not open session database", calls: "export", err: "cannot look up"},
		"silent fault": {
			export: exact, deletion: "echo Cancelled.", calls: "export delete export", err: "did not delete",
		},
		"absent, in other words": {export: reworded, list: "echo Keine", calls: "export list"},
		"listed, but unreadable": {export: reworded, list: "echo " + id, calls: "export list", err: "cannot look up"},
		"deleted, in other words": {
			export: "[ ! -e gone ] || { " + reworded + "; }; " + exact, deletion: ": >gone", list: "true",
			calls: "export delete export list",
		},
	} {
		in := agenttest.Instance(t, Kind())
		in.Settings.Args = []string{"-p", "work"}
		for verb, script := range map[string]string{"export": c.export, "delete": c.deletion, "list": c.list} {
			agenttest.Append(t, in.StateDir+"/"+verb, script)
		}
		in.Settings.Command = agenttest.Program(t,
			`cd '`+in.StateDir+`' && [ "$1 $2" = "--profile work" ] && echo "$4" >>calls && . "./$4"`)
		if err := Kind().Purge(t.Context(), in, id); c.err == "" {
			assert.Check(t, err, name)
		} else {
			assert.Check(t, cmp.ErrorContains(err, c.err), name)
		}
		calls := strings.Fields(agenttest.Read(t, in.StateDir+"/calls"))
		assert.Check(t, cmp.Equal(strings.Join(calls, " "), c.calls), name)
	}
}

func TestBadIDs(t *testing.T) { agenttest.RefusesBadIDs(t, Kind(), id) }
