package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/registry"
)

// own is the conversation in testdata.
const (
	own    = "041c362b-cb89-471a-ab96-4c1f82f5de70"
	theirs = "36e0e1fe-9162-4912-bba2-17f6d999ecfa"
)

// setStatus writes the status file of a claude that has been in that state for long.
func setStatus(t testing.TB, in agent.Instance, state string) {
	path := fmt.Sprintf("%s/%d.json", statusFolder(in), in.Pane.PID)
	assert.NilError(t, os.RemoveAll(path))
	agenttest.Append(t, path,
		fmt.Sprintf(`{"pid":%d,"sessionId":%q,"status":%q,"startedAt":1}`, in.Pane.PID, own, state))
}

func TestScreens(t *testing.T) {
	in := agenttest.Running(t, Kind())
	fire(t, in, `"SessionStart","source":"startup"`)
	blocked := agent.Status{State: agent.Blocked, Dialog: "a dialog"}
	for name, seen := range map[string]struct {
		status string
		want   agent.Status
	}{
		"idle":       {idle, agent.Status{State: agent.Idle}},
		"suggestion": {idle, agent.Status{State: agent.Idle}},
		"typed":      {idle, agent.Status{State: agent.Idle, Input: "DO wait 30"}},
		"bang":       {idle, agent.Status{State: agent.Idle, Input: "!"}},
		"working":    {busy, agent.Status{State: agent.Working}},
		"subagent":   {busy, agent.Status{State: agent.Working}},
		"background": {shell, agent.Status{State: agent.Working, OnlyCommands: true}},
		"trust":      {"", agent.Status{State: agent.Blocked, Dialog: "trust this folder"}},
		// The screen is enough, should the status file be late.
		"permission": {idle, blocked},
		"question":   {idle, blocked},
		"picker":     {idle, blocked},
	} {
		setStatus(t, in, seen.status)
		assert.Check(t, cmp.Equal(Kind().Inspect(in, agenttest.TitledScreen(t, name)), seen.want), name)
	}
}

func TestAClaudeThatCannotSignalIsNeverIdle(t *testing.T) {
	in := agenttest.Running(t, Kind())
	setStatus(t, in, idle)
	assert.Assert(t, cmp.Contains(Kind().Inspect(in, nil).Dialog, "its hooks do not run"))

	// The status file is now older than the launch, so it is that of an earlier process with this pid.
	fire(t, in, `"SessionStart","source":"startup"`)
	agenttest.LaunchedAt(t, in, time.Unix(1, 0))
	assert.Equal(t, Kind().Inspect(in, nil).State, agent.Starting)
}

func TestUsersSettingsJoinMAMs(t *testing.T) {
	args := []string{"--settings", `{"hooks":{"Stop":["theirs"]}}`, "--verbose"}
	launch := agenttest.Launch(t, Kind(), registry.Settings{Args: args})
	command, err := Kind().Launch(t.Context(), launch)
	assert.NilError(t, err)
	assert.DeepEqual(t, command.Argv[1:], []string{
		"--session-id", command.ConversationID, "--settings", settingsFile(launch.Instance),
		instructionsFlag, launch.InstructionsFile(), "--permission-mode=dontAsk", "--verbose",
	})
	assert.Assert(t, cmp.Len(command.Env, 0), "trust is only granted on request")
	var written struct{ Hooks map[string][]any }
	assert.NilError(t, json.Unmarshal([]byte(agenttest.Read(t, settingsFile(launch.Instance))), &written))
	assert.Equal(t, fmt.Sprint(written.Hooks["Stop"]), "[map[hooks:[map[command:mam hook type:command]]] theirs]")

	for _, arg := range []string{"--settings=missing.json", "--continue", "--bare"} {
		_, err = Kind().Launch(t.Context(), agenttest.Launch(t, Kind(), registry.Settings{Args: []string{arg}}))
		assert.Check(t, cmp.Equal(fault.KindOf(err), fault.Usage), arg)
	}
}

func TestPurgeKeepsAPasteThatAnotherConversationUses(t *testing.T) {
	in := agenttest.Running(t, Kind())
	for _, file := range []string{
		"projects/a/" + own + ".jsonl", "projects/b/" + own + "/subagents/s.jsonl", "projects/a/" + theirs + ".jsonl",
		"paste-cache/aa.txt", "paste-cache/bb.txt", "escape.txt",
	} {
		agenttest.Append(t, home(in)+"/"+file, "{}")
	}
	kept := `{"sessionId":"` + theirs + `","display":"about ` + own + `","pastedContents":{"1":{"contentHash":"bb"}}}`
	agenttest.Append(t, home(in)+"/history.jsonl", kept,
		`{"sessionId":"`+own+`","pastedContents":`+
			`{"1":{"contentHash":"aa"},"2":{"contentHash":"bb"},"3":{"contentHash":"../escape"}}}`)
	setStatus(t, in, idle)
	use, err := Kind().Use(in, own)
	assert.NilError(t, err)
	assert.DeepEqual(t, use.PIDs, []int{in.Pane.PID})

	assert.NilError(t, Kind().Purge(t.Context(), in, own))
	assert.DeepEqual(t, agent.Glob(home(in), "projects/*/*", "paste-cache/*", "*.txt"), []string{
		home(in) + "/projects/a/" + theirs + ".jsonl", home(in) + "/paste-cache/bb.txt", home(in) + "/escape.txt",
	})
	assert.Equal(t, agenttest.Read(t, home(in)+"/history.jsonl"), kept+"\n")
}

func TestBadIDs(t *testing.T) { agenttest.RefusesBadIDs(t, Kind(), own) }
