package host

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/registry"
)

func TestRequestsWithoutASandbox(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	repo := home + "/repo"
	assert.NilError(t, errors.Join(os.Mkdir(repo, 0o700), os.Mkdir(home+"/.ssh", 0o700),
		os.Symlink(home+"/.ssh", repo+"/keys"), os.Symlink(home+"/absent", repo+"/dangling")))
	rules := Rules{Level: registry.Workspace, Allow: []string{"go test", "make && ./check"}, Policy: sandbox.Policy{
		Access: map[string]sandbox.Access{
			repo: sandbox.Writable, repo + "/.git/hooks": sandbox.ReadOnly, home + "/.ssh": sandbox.Secret,
		},
	}}
	for request, allowed := range map[string]bool{
		"edit new/file.go": true, "edit .git/hooks/pre-commit": false, "delete " + home + "/file": false,
		"edit keys/id": false, "edit dangling": false, "edit keys/../file": false, "edit ~/file": false,
		"read " + home + "/library": true, "read keys/id": false, "search " + repo: true, "search " + home: false,
		"execute go test": true, "execute go test ./...": true, "execute make && ./check": true,
		"execute go testify": false, "execute go test; rm x": false, "execute go test $(rm x)": false,
		"execute go test > x": false, "execute go test .\nrm x": false, "execute rm x": false,
		"fetch example.org": false, "switch_mode yolo": false, "other tool": false,
	} {
		kind, subject, _ := strings.Cut(request, " ")
		call := toolCall{kind: sdk.ToolKind(kind), command: subject, paths: []string{subject}}
		assert.Check(t, cmp.Equal(rules.refusal(call, repo) == nil, allowed), request)
	}
}

func TestReasonsComeOnlyFromTheCLIsOwnErrors(t *testing.T) {
	for err, reason := range map[error]string{
		agentError{429, "Resource exhausted"}:                  agent.RateLimit,
		agentError{-32603, `Internal error {"status": 429}`}:   agent.RateLimit,
		agentError{codeLoginNeeded, "Your quota is used up"}:   agent.RateLimit,
		agentError{codeLoginNeeded, "Log in"}:                  agent.Auth,
		agentError{words: "Error: The request failed (401)."}:  agent.Auth,
		agentError{-32603, "Request 14290 failed"}:             agent.Other,
		errors.New(`it printed "429 files" and nothing after`): agent.Other,
	} {
		assert.Check(t, cmp.Equal(reasonOf(err), reason), err)
	}
}

func TestOnlyTheModelsOwnTextIsTheMessage(t *testing.T) {
	turn := newTurn(Habits{NoticePrefix: "Info: "})
	add := func(piece, notes string) string {
		var chunk sdk.SessionUpdateAgentMessageChunk
		assert.NilError(t, json.Unmarshal([]byte(`{"content":{"type":"text","text":""},`+notes+`}`), &chunk))
		return turn.addText(chunk, piece)
	}
	add("Info: Retrying", `"_meta":{}`)
	add("A first try", `"messageId":"1"`)
	add("Looking.", `"_meta":{"reset":true}`)
	add("A sub-agent's words", `"_meta":{"parentToolCallId":"call"}`)
	assert.Equal(t, add("The end.", `"messageId":"2"`), "Looking.")
	assert.Equal(t, turn.takeMessage(), "The end.")
}

func TestSilenceEndsATurnOnlyWhileNoToolRuns(t *testing.T) {
	turn := newTurn(Habits{})
	assert.NilError(t, turn.trouble(turn.heard.Add(time.Minute)))
	assert.ErrorContains(t, turn.trouble(turn.heard.Add(time.Hour)), "sent nothing")
	turn.lastStray = "A log line"
	assert.ErrorContains(t, turn.trouble(turn.heard.Add(time.Minute)), "A log line")

	turn.addToCall(sdk.ToolCallUpdate{ToolCallId: "tests"})
	assert.NilError(t, turn.trouble(turn.heard.Add(time.Hour)))
	turn.addToCall(sdk.ToolCallUpdate{ToolCallId: "tests", Status: sdk.PatchSet(sdk.ToolCallStatusCompleted)})
	assert.Check(t, turn.trouble(turn.heard.Add(time.Hour)) != nil)
}

func TestCopyOfAJobNamesItsOwnFilesAndFollowsNoLink(t *testing.T) {
	config := Config{JobsDir: t.TempDir(), CopiesDir: t.TempDir()}
	brief := config.JobsDir + "/1/brief.md"
	agenttest.Append(t, brief, "Read "+config.JobsDir+"/1/changes.diff.")
	agenttest.Append(t, config.JobsDir+"/1/changes.diff", "+A line")
	prompt, err := config.copyJob(agent.JobLine("1", brief))
	assert.NilError(t, err)
	assert.Equal(t, prompt, agent.JobLine("1", config.CopiesDir+"/1/brief.md"))
	assert.Equal(t, agenttest.Read(t, config.CopiesDir+"/1/brief.md"), "Read "+config.CopiesDir+"/1/changes.diff.\n")
	assert.Equal(t, agenttest.Read(t, config.CopiesDir+"/1/changes.diff"), "+A line\n")

	assert.NilError(t, errors.Join(os.Remove(brief), os.Symlink(config.JobsDir+"/1/changes.diff", brief)))
	_, err = config.copyJob(agent.JobLine("1", brief))
	assert.ErrorContains(t, err, "escapes")
}

func TestAPasteOfSeveralLinesIsOnePrompt(t *testing.T) {
	pane := newTerminal(strings.NewReader("\x1b[200~one\rtwo\x1b[201~\rthree\x15four\x03\r"), io.Discard)
	assert.Equal(t, <-pane.lines, "one\ntwo")
	assert.Equal(t, <-pane.lines, "four")
	assert.Check(t, cmp.Len(pane.interrupts, 1))
}
