package agent_test

import (
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
)

func TestAgentArgsWinOrAreRefused(t *testing.T) {
	var in agent.Instance
	in.Agent, in.Settings.Args = "cli", []string{"-m", "theirs", "--profile=work", "--last"}
	assert.Check(t, in.DefaultFlag("ours", "--model", "-m") == nil)
	assert.Check(t, in.DefaultFlag("", "--effort") == nil)
	assert.DeepEqual(t, in.DefaultFlag("-x", "--effort"), []string{"--effort=-x"})
	assert.Equal(t, agent.FlagValue(in.Settings.Args, "--model", "-m"), "theirs")
	assert.Equal(t, agent.FlagValue(in.Settings.Args, "--profile"), "work")
	assert.Equal(t, agent.FlagValue(in.Settings.Args, "--last"), "")
	assert.NilError(t, in.RefuseFlags(agent.HidesTurns, "--pro"))
	err := in.RefuseFlags(agent.HidesTurns, "--profile")
	assert.ErrorContains(t, err, "cli cannot take --profile")
	assert.Equal(t, fault.KindOf(err), fault.Usage)
}

func TestAllowedCommandsSplitOnlyAtRealOperators(t *testing.T) {
	var in agent.Instance
	in.Settings.Allow = []string{"make && go test ./... 2>&1 | tail;", `echo "a; rm -rf b; c"`, " "}
	assert.DeepEqual(t, in.AllowedCommands(), []string{"make", "go test ./... 2>&1", "tail", `echo "a; rm -rf b; c"`})
}
