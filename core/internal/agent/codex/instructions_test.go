package codex

import (
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/registry"
)

func TestInstructionsNeverReplaceTheUsersOwn(t *testing.T) {
	const theirs = `developer_instructions = "Be brief."`
	for place, put := range map[string]func(*agent.Launch){
		"nowhere":   func(*agent.Launch) {},
		"an arg":    func(l *agent.Launch) { l.Settings.Args = []string{"-c", theirs} },
		"a script":  func(l *agent.Launch) { l.Settings.Command = "my-codex" },
		"settings":  func(l *agent.Launch) { agenttest.Append(t, home(l.Instance)+"/config.toml", theirs) },
		"a profile": func(l *agent.Launch) { agenttest.Append(t, home(l.Instance)+"/work.config.toml", theirs) },
		"a project": func(l *agent.Launch) {
			agenttest.Append(t, filepath.Dir(l.Pane.Cwd)+"/.codex/config.toml", theirs)
		},
	} {
		launch := agenttest.Launch(t, Kind(), registry.Settings{})
		launch.Pane.Cwd, launch.Instructions = t.TempDir()+"/below", "You are \"it\".\n"
		put(&launch)
		var want []string
		if place == "nowhere" {
			want = []string{"-c", `developer_instructions="You are \"it\".\n"`}
		}
		args, err := instructionArgs(launch)
		assert.NilError(t, err)
		assert.DeepEqual(t, args, want)
		assert.Equal(t, launch.Instructed(), want != nil, place)
	}
}
