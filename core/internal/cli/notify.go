package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/session"
)

const notifyLimit = 30 * time.Second

// notice is what the MAM_NOTIFY command gets on standard input.
type notice struct {
	Event   string       `json:"event"`
	Root    string       `json:"root"`
	Run     string       `json:"run"`
	Cause   string       `json:"cause"`
	Outcome loop.Outcome `json:"outcome,omitempty"`
	Exit    *int         `json:"exit,omitempty"`
	Reports string       `json:"reports,omitempty"`
	Agent   string       `json:"agent,omitempty"`
	Job     string       `json:"job,omitempty"`
	Attach  string       `json:"attach,omitempty"`
}

// notify never changes a run's result.
func (s Streams) notify(ctx context.Context, team *session.Team, event notice) {
	command := team.Settings.Get("MAM_NOTIFY")
	if command == "" {
		return
	}
	event.Root = team.Root.Dir
	line, _ := json.Marshal(event)
	notifier := proc.Shell(command, team.Root.Dir)
	notifier.Stdin = bytes.NewReader(append(line, '\n'))
	if err := notifier.Supervise(context.WithoutCancel(ctx), notifyLimit, printableWriter{s.notes()}); err != nil {
		s.notef("warning: MAM_NOTIFY failed: %v", err)
	}
}
