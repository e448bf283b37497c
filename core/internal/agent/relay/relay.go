// Package relay is the signals of a CLI that loads a plugin of MAM's. The plugin runs inside the agent's own
// process, knows its turns, and reports them to the hook command in the terms of agent.Event.
package relay

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
)

// What a plugin reports besides the events of a turn.
const (
	// Ready: the plugin is loaded, or the ACP host has opened its conversation.
	Ready agent.EventType = "ready"
	// working: the turn goes on, after an answer or after background work.
	working agent.EventType = "working"
	// Spent: one call of the model cost Tokens.
	Spent agent.EventType = "spent"
)

var states = map[agent.EventType]agent.State{
	Ready: agent.Idle, agent.Prompted: agent.Working, working: agent.Working, agent.Asked: agent.Blocked,
	agent.TurnEnded: agent.Idle, agent.Failed: agent.Idle, agent.Interrupted: agent.Idle,
}

// stateless lists the reports that leave the agent's state as it was.
var stateless = []agent.EventType{agent.Opened, agent.Said, Spent}

// Install writes a plugin, with the settings that it reads from mam.json beside it.
// Nested copies of the CLI inherit the plugin, so only the first process to create the claim file reports.
func Install(launch agent.Launch, path, source string, settings map[string]any) error {
	dir := filepath.Dir(path)
	claim := filepath.Join(dir, "claim")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := os.Remove(claim); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	settings["version"], settings["hook"], settings["claim"] = 1, launch.HookCommand, claim
	return errors.Join(statefile.Write(path, []byte(source)),
		statefile.WriteJSON(filepath.Join(dir, "mam.json"), settings))
}

// Hook keeps only the job's ID of a prompt, and turns an HTTP status into a reason.
func Hook(payload []byte) []agent.Event {
	var report struct {
		agent.Event
		Prompt string
		Status int
	}
	if json.Unmarshal(payload, &report) != nil {
		return nil
	}
	event := report.Event
	if _, known := states[event.Type]; !known && !slices.Contains(stateless, event.Type) {
		return nil
	}
	event.Job = agent.JobOf(report.Prompt)
	if event.Type == agent.Failed {
		event.Reason = reasonOf(report.Status)
	}
	return []agent.Event{event}
}

// reasonOf takes an HTTP status. Importing net/http for the names would slow every start of mam.
func reasonOf(status int) string {
	switch status {
	case 402, 429:
		return agent.RateLimit
	case 401, 403:
		return agent.Auth
	}
	return agent.Other
}

// Now is the end of the signal log.
func Now(in agent.Instance) agent.Cursor {
	return agent.Cursor{}.Mark(agent.SignalLog(in.StateDir))
}

// Events leaves out the reports that are not events of a turn.
func Events(in agent.Instance, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
	events, next, err := agent.Recorded(in, after)
	return slices.DeleteFunc(events, func(event agent.Event) bool {
		return event.Type == Ready || event.Type == working || event.Type == Spent
	}), next, err
}

// Tokens includes those of sub-agents.
func Tokens(in agent.Instance, from, to agent.Cursor) (total int64, known bool) {
	log := agent.SignalLog(in.StateDir)
	_, err := statefile.Scan(log, from[log], func(line []byte, at int64) {
		if event, ok := decode(line); ok && at < to[log] && event.Type == Spent {
			total, known = total+event.Tokens, true
		}
	})
	return total, known && err == nil
}

// Visited lists what the plugin saw opened.
func Visited(in agent.Instance) []agent.Visit {
	events, _, _ := agent.Recorded(in, nil)
	var visits agent.Visits
	for _, event := range events {
		if event.Type == agent.Opened && event.Conversation != "" {
			visits = visits.Enter(agent.Visit{ID: event.Conversation, Began: event.Began})
		}
	}
	return visits
}

// Reported is the state by the plugin's last word.
func Reported(in agent.Instance) agent.Status {
	event, found := agent.Latest(agent.SignalLog(in.StateDir), func(line []byte) (agent.Event, bool) {
		event, ok := decode(line)
		return event, ok && states[event.Type] != ""
	})
	switch {
	case !found:
		return agent.Status{State: agent.Starting}
	case event.Background:
		return agent.Status{State: agent.Working, OnlyCommands: event.OnlyCommands}
	case event.Type == agent.Asked:
		return agent.Status{State: agent.Blocked, Dialog: event.Text}
	}
	return agent.Status{State: states[event.Type]}
}

// Reconcile joins the plugin's word to what the screen shows. An agent is idle only when both say so.
func Reconcile(in agent.Instance, seen agent.Status) agent.Status {
	reported := Reported(in)
	if seen.State == agent.Blocked || reported.State == agent.Idle {
		return seen
	}
	reported.Input = seen.Input
	reported.OnlyCommands = reported.OnlyCommands && seen.BetweenTurns()
	return reported
}

func decode(line []byte) (event agent.Event, ok bool) {
	ok = json.Unmarshal(line, &event) == nil
	return event, ok
}
