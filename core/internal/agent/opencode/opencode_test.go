package opencode

import (
	"encoding/json"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/registry"
)

const id = "ses_d51b54a5dffelfDraW2VwIQROY"

func TestScreens(t *testing.T) {
	for name, want := range map[string]agent.Status{
		"fresh":      {State: agent.Idle},
		"idle":       {State: agent.Idle},
		"typed":      {State: agent.Idle, Input: "[Pasted ~1 lines]"},
		"working":    {State: agent.Working},
		"permission": {State: agent.Blocked, Dialog: "a permission prompt"},
		"question":   {State: agent.Blocked, Dialog: "a question"},
		"palette":    {State: agent.Blocked, Dialog: "Commands"},
	} {
		assert.Check(t, cmp.Equal(read(*agenttest.Screen(t, name)), want), name)
	}
}

func TestAReplyThatQuotesAHintChangesNothing(t *testing.T) {
	for _, quote := range []string{"esc interrupt", "Allow once", "Commands      esc"} {
		screen := agenttest.Screen(t, "idle")
		screen.Styled = strings.Replace(screen.Styled, "hi there", quote, 1)
		assert.Check(t, cmp.Equal(read(*screen), agent.Status{State: agent.Idle}), quote)
	}
}

func launched(t *testing.T, launch agent.Launch) (command agent.Command, config map[string]json.RawMessage) {
	t.Helper()
	command, err := launchVersion1(t.Context(), launch)
	assert.NilError(t, err)
	assert.NilError(t, json.Unmarshal([]byte(agent.FlagValue(command.Env, configVariable)), &config))
	return command, config
}

func TestPermissions(t *testing.T) {
	settings := registry.Settings{Permissions: registry.ReadOnly, Allow: []string{"go test"}}
	launch := agenttest.Launch(t, Kind(), settings)
	_, config := launched(t, launch)
	granted := string(config["permission"])
	listed := `^{"bash":{"\*":"deny",.*"'/my bin/mam' job done \*":"allow",.*"go test \*":"allow"}`
	assert.Check(t, cmp.Regexp(listed, granted))
	assert.Check(t, cmp.Contains(granted, `"edit":"deny"`))
	assert.Check(t, cmp.Contains(granted, `"webfetch":"deny"`))
	assert.Check(t, cmp.Equal(string(config["agent"]), `{"build":{"permission":`+granted+`}}`))
	assert.Check(t, cmp.Nil(config["shell"]))

	launch.Sandboxed, launch.Settings.Permissions = true, registry.Workspace
	command, config := launched(t, launch)
	assert.DeepEqual(t, command.Argv, []string{"opencode"})
	assert.Check(t, cmp.Contains(string(config["permission"]), `"bash":{"*":"allow"}`))
	assert.Check(t, cmp.Contains(string(config["shell"]), launch.StateDir))
}

func TestResumeAndAgentArgs(t *testing.T) {
	settings := registry.Settings{Permissions: registry.Full, Model: "ours", Args: []string{"-m", "theirs"}}
	launch := agenttest.Launch(t, Kind(), settings)
	launch.Resume, launch.ConversationID = true, id
	command, _ := launched(t, launch)
	assert.DeepEqual(t, command.Argv, []string{"opencode", "--session", id, "-m", "theirs", "--auto"})

	launch.Settings.Args = []string{"--pure"}
	_, err := Kind().Launch(t.Context(), launch)
	assert.ErrorContains(t, err, "cannot take --pure")
}

func TestTheUsersInlineSettingsSurvive(t *testing.T) {
	launch := agenttest.Launch(t, Kind(), registry.Settings{Permissions: registry.Full})
	launch.StateDir += "/한 #1"
	agenttest.Append(t, agent.SignalLog(launch.StateDir))
	const theirs = `{"model":"a/b","plugin":["theirs"],"instructions":["mine.md"],` +
		`"permission":{"read":{"z":"deny","a":"allow"}}}`
	launch.Env = []string{configVariable + "=" + theirs}
	_, config := launched(t, launch)
	assert.Equal(t, string(config["model"]), `"a/b"`)
	assert.Equal(t, string(config["instructions"]), `["mine.md","`+launch.InstructionsFile()+`"]`)
	const plugins = `^\["theirs","file:///.*/%ED%95%9C%20%231/plugin/mam.js"\]$`
	assert.Check(t, cmp.Regexp(plugins, string(config["plugin"])))
	assert.Check(t, cmp.Contains(string(config["permission"]), `"read":{"z":"deny","a":"allow"}`))

	launch.Env = []string{configVariable + "={ // a comment\n}"}
	_, err := launchVersion1(t.Context(), launch)
	assert.ErrorContains(t, err, configVariable+" is not a plain JSON object")
}

func TestTheServiceIsNeverAHolder(t *testing.T) {
	use, err := Kind().Use(agent.Instance{}, id)
	assert.NilError(t, err)
	assert.Check(t, cmp.Len(use.Paths, 0), "every opencode holds the database")
	for line, holds := range map[string]bool{
		"opencode -s " + id: true, "opencode run --session=" + id: true,
		"opencode serve --service --session " + id: false, "grep " + id: false,
	} {
		assert.Check(t, cmp.Equal(use.IsHolder(strings.Fields(line)), holds), line)
	}
}

func TestAFailedDeleteIsASuccessOnlyIfNothingIsStored(t *testing.T) {
	in := agenttest.Instance(t, Kind())
	for answer, succeeds := range map[string]bool{`[]`: true, `[{"id":"x"}]`: false, `locked`: false} {
		in.Settings.Command = agenttest.Program(t, `[ "$1" = db ] && echo '`+answer+`'`)
		assert.Check(t, cmp.Equal(Kind().Purge(t.Context(), in, id) == nil, succeeds), answer)
	}
}

func TestTheInstalledVersionChoosesHowItIsDriven(t *testing.T) {
	launch := agenttest.Launch(t, Kind(), registry.Settings{Permissions: registry.Full})
	for _, step := range []struct {
		version string
		overACP bool
	}{{"1.19.5", false}, {"opencode v2.2.5", true}, {"1.20.0", false}, {"opencode v10.0.0", true}} {
		launch.Settings.Command = agenttest.Program(t, "echo "+step.version)
		command, err := Kind().Launch(t.Context(), launch)
		assert.NilError(t, err)
		assert.Check(t, cmp.Equal(command.Argv[0] == launch.Mam, step.overACP), step.version)
		assert.Check(t, cmp.Equal(Kind().Inspect(launch.Instance, nil).Supervised, step.overACP), step.version)
	}
}

func TestBadIDs(t *testing.T) { agenttest.RefusesBadIDs(t, Kind(), id) }
