package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	acp "github.com/coder/acp-go-sdk"
)

// take does one step. A reason or an error ends the turn.
func (a *agent) take(ctx context.Context, step, argument string) (acp.StopReason, *acp.RequestError) {
	number, _ := strconv.Atoi(argument)
	switch step {
	case "say":
		a.say(strings.NewReplacer(`\e`, "\x1b", `\n`, "\n").Replace(argument))
	case "recall":
		a.say(fmt.Sprintf("This is prompt %d, for the model %q.", a.prompts, a.model))
	case "ask":
		a.say(argument + ": " + a.ask(ctx, argument) + "\n")
	case "ask-and-stop":
		a.ask(ctx, argument)
		return acp.StopReasonEndTurn, nil
	case "print":
		fmt.Println(argument)
	case "megabytes":
		a.say(strings.Repeat("x", number<<20))
	case "stop":
		return acp.StopReason(argument), nil
	case "error":
		return "", acp.NewRequestError(number, "Scripted failure", nil)
	case "exit":
		os.Exit(number)
	case "await-cancel":
		<-a.cancels
		return acp.StopReasonCancelled, nil
	case "hang":
		<-a.conn.Done()
	}
	return "", nil
}

// ask requests permission for "KIND SUBJECT", where the subject is a command or a path, and returns the answer.
func (a *agent) ask(ctx context.Context, argument string) string {
	kind, subject, _ := strings.Cut(argument, " ")
	call := object{"toolCallId": argument, "title": "A tool", "kind": kind, "locations": []object{{"path": subject}}}
	if kind == "execute" {
		call["rawInput"], call["locations"] = object{"command": subject}, nil
	}
	answer, err := acp.SendRequest[acp.RequestPermissionResponse](a.conn, ctx, acp.ClientMethodSessionRequestPermission,
		object{"sessionId": a.session, "toolCall": call, "options": []object{
			{"optionId": "always", "name": "Always", "kind": "allow_always"},
			{"optionId": "allowed", "name": "Once", "kind": "allow_once"},
			{"optionId": "refused", "name": "No", "kind": "reject_once"},
		}})
	if err != nil || answer.Outcome.Selected == nil {
		return "cancelled"
	}
	return string(answer.Outcome.Selected.OptionId)
}
