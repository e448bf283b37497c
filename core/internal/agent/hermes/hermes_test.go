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
		assert.Check(t, cmp.Equal(read(mux.Screen{Styled: rule + row + "\n" + rule}), agent.Status{State: agent.Idle, Input: input}), row)
	}
}

func TestOutputIsNotTakenForTheErasedBox(t *testing.T) {
	rule := strings.Repeat("─", 40) + "\n"
	for _, styled := range []string{rule + "● hello\n" + rule, rule + "  ┊ read a.md\n", rule + "⚡ Interrupted\n", rule + "  ┊ read a.md\n" + rule} {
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
	return agenttest.Launch(t, Kind{}, settings)
}

func TestPermissions(t *testing.T) {
	for level, want := range map[registry.Permissions]struct{ args, roots, warning string }{
		registry.ReadOnly:  {"chat --cli --toolsets=file,todo,web --model=m", "/dev/null:/cache", "cannot run the commands of --allow"},
		registry.Workspace: {"chat --cli --model=m", "/dev/null:/cache:/repo:/root/.mam/jobs", "not its shell"},
		registry.Full:      {"chat --cli --yolo --model=m", "", ""},
	} {
		settings := registry.Settings{Permissions: level, Model: "m", Allow: []string{"make"}, Writable: []string{"/cache"}}
		command, err := Kind{}.Launch(t.Context(), installed(t, settings))
		assert.NilError(t, err)
		assert.Check(t, cmp.Equal(strings.Join(command.Argv[1:], " "), want.args))
		assert.Check(t, cmp.Equal(agent.FlagValue(command.Env, writeRootsVariable), want.roots))
		assert.Check(t, cmp.Contains(strings.Join(command.Warnings, ""), want.warning))
	}
	_, err := Kind{}.Launch(t.Context(), installed(t, registry.Settings{Permissions: registry.Workspace, Writable: []string{"/:a"}}))
	assert.ErrorContains(t, err, "has a colon")
}

func TestHermesKeepsItsOwnPluginsThroughEveryLaunch(t *testing.T) {
	launch := installed(t, registry.Settings{Permissions: registry.Full})
	for range 2 {
		command, err := Kind{}.Launch(t.Context(), launch)
		assert.NilError(t, err)
		plugins := agent.FlagValue(command.Env, pluginsVariable)
		assert.Equal(t, agenttest.Read(t, plugins+"/web/plugin.yaml"), "name: web\n")
		assert.Equal(t, agenttest.Read(t, plugins+"/mam/__init__.py"), plugin)
	}
}

func TestPurgeDeletesOnlyTheExactSessionInItsProfile(t *testing.T) {
	exact := `{"id":"` + id + `","messages":[{}]}`
	for name, c := range map[string]struct{ export, deleted, calls, err string }{
		"stored":       {exact, "Deleted session", "-p export -p delete ", ""},
		"absent":       {"Session '" + id + "' not found.", "", "-p export ", ""},
		"a longer ID":  {`{"id":"` + id + `ab"}`, "", "-p export ", ""},
		"locked":       {"Error: Could not open session database", "", "-p export ", "cannot look up"},
		"silent fault": {exact, "Cancelled.", "-p export -p delete ", "did not delete"},
	} {
		in := agenttest.Instance(t, Kind{})
		in.Settings.Args = []string{"-p", "work"}
		agenttest.Append(t, in.StateDir+"/export", c.export)
		agenttest.Append(t, in.StateDir+"/delete", c.deleted)
		in.Settings.Command = agenttest.Program(t, `cd '`+in.StateDir+`' && [ "$1 $2" = "--profile work" ] && printf -- '-p %s ' "$4" >>calls && cat "$4"`)
		if err := (Kind{}).Purge(t.Context(), in, id); c.err == "" {
			assert.Check(t, err, name)
		} else {
			assert.Check(t, cmp.ErrorContains(err, c.err), name)
		}
		assert.Check(t, cmp.Equal(agenttest.Read(t, in.StateDir+"/calls"), c.calls), name)
	}
}

func TestBadIDs(t *testing.T) { agenttest.RefusesBadIDs(t, Kind{}, id) }
