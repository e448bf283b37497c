// Command acp-agent is a scripted agent that speaks the Agent Client Protocol. A prompt, or the brief that a job's
// line names, says what it does: each line of the form "do: STEP ARGUMENT" is one of the steps in steps.go.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	acp "github.com/coder/acp-go-sdk"
)

var (
	store    = flag.String("store", "", "keep conversations in this folder, and offer to load and delete them")
	loginKey = flag.String("login", "", "ask for a login until this file exists")
	protocol = flag.Int("protocol", 1, "the version of the protocol")

	turnScript = flag.String("turn", "", "take each job's steps from what this shell script prints, not from the brief")
)

type object = map[string]any

type agent struct {
	conn      *acp.Connection
	connected chan struct{}
	session   acp.SessionId
	model     string
	cancels   chan struct{}
	// prompts counts those of this conversation.
	prompts int
}

func main() {
	flag.Parse()
	a := &agent{connected: make(chan struct{}), cancels: make(chan struct{}, 1)}
	a.conn = acp.NewConnection(a.handle, os.Stdout, os.Stdin)
	close(a.connected)
	<-a.conn.Done()
}

func (a *agent) handle(ctx context.Context, method string, raw json.RawMessage) (any, *acp.RequestError) {
	<-a.connected
	var params struct {
		SessionID acp.SessionId
		Value     string
		Prompt    []struct{ Text string }
	}
	if err := json.Unmarshal(raw, &params); err != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}
	switch method {
	case acp.AgentMethodInitialize:
		return object{"protocolVersion": *protocol, "agentCapabilities": capabilities()}, nil
	case acp.AgentMethodSessionNew:
		return a.begin()
	case acp.AgentMethodSessionLoad:
		return a.load(params.SessionID)
	case acp.AgentMethodSessionDelete:
		if errors.Is(os.Remove(stored(params.SessionID)), fs.ErrNotExist) {
			return nil, acp.NewRequestError(-32002, "Resource not found", nil)
		}
		return object{}, nil
	case acp.AgentMethodSessionSetConfigOption:
		a.model = params.Value
		return object{"configOptions": options}, nil
	case acp.AgentMethodSessionCancel:
		a.cancels <- struct{}{}
		return nil, nil
	case acp.AgentMethodSessionPrompt:
		return a.prompt(ctx, params.Prompt[0].Text)
	}
	return nil, acp.NewMethodNotFound(method)
}

func capabilities() object {
	if *store == "" {
		return object{}
	}
	return object{"loadSession": true, "sessionCapabilities": object{"delete": object{}}}
}

var options = []object{{
	"type": "select", "id": "brain", "name": "Model", "category": "model", "currentValue": "usual",
	"options": []object{{"value": "usual", "name": "Usual"}, {"value": "chosen", "name": "Chosen"}},
}}

func stored(id acp.SessionId) string { return filepath.Join(*store, string(id)) }

// begin gives every conversation the same ID if it stores none, as the simplest agents do.
func (a *agent) begin() (any, *acp.RequestError) {
	if _, err := os.Stat(*loginKey); *loginKey != "" && err != nil {
		return nil, acp.NewAuthRequired(nil)
	}
	a.session = "session-1"
	if *store != "" {
		a.session = acp.SessionId("session-" + strconv.Itoa(os.Getpid()))
	}
	return object{"sessionId": a.session, "configOptions": options}, nil
}

// load replays a long history, more updates than the library would let wait.
func (a *agent) load(id acp.SessionId) (any, *acp.RequestError) {
	count, err := os.ReadFile(stored(id))
	if err != nil {
		return nil, acp.NewRequestError(-32002, "No such conversation", nil)
	}
	a.session = id
	a.prompts, _ = strconv.Atoi(string(count))
	for range 1500 {
		a.say("history ")
	}
	return object{"configOptions": options}, nil
}

var (
	jobLine  = regexp.MustCompile(`^MAM job [\w-]+: read (.+) and follow it\.$`)
	stepLine = regexp.MustCompile(`(?m)^do: (\S+) ?(.*)$`)
)

func (a *agent) prompt(ctx context.Context, text string) (any, *acp.RequestError) {
	if a.prompts++; *store != "" {
		_ = os.WriteFile(stored(a.session), []byte(strconv.Itoa(a.prompts)), 0o600)
	}
	if line := jobLine.FindStringSubmatch(text); line != nil && *turnScript != "" {
		text = a.runTurn(ctx, line[1])
	} else if line != nil {
		brief, _ := os.ReadFile(line[1])
		text = string(brief)
	}
	steps := stepLine.FindAllStringSubmatch(text, -1)
	if len(steps) == 0 {
		a.say("Heard: " + text)
	}
	for _, step := range steps {
		if reason, err := a.take(ctx, step[1], step[2]); reason != "" || err != nil {
			return acp.PromptResponse{StopReason: reason}, err
		}
	}
	return acp.PromptResponse{StopReason: acp.StopReasonEndTurn, Usage: &acp.Usage{TotalTokens: 120}}, nil
}

func (a *agent) update(update acp.SessionUpdate) {
	notification := acp.SessionNotification{SessionId: a.session, Update: update}
	_ = a.conn.SendNotification(context.Background(), acp.ClientMethodSessionUpdate, notification)
}

func (a *agent) say(text string) { a.update(acp.UpdateAgentMessageText(text)) }
