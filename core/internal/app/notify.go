package app

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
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

func (a *App) notifyEnd(ctx context.Context, result runstore.Result) {
	a.notify(ctx, notice{
		Event: "run_ended", Run: result.Run, Outcome: result.Outcome, Exit: &result.Exit, Cause: result.Cause,
		Reports: result.Reports,
	})
}

func (a *App) notifyBlocked(ctx context.Context, run string, job loop.JobRecord) {
	a.notify(ctx, notice{
		Event: "needs_person", Run: run, Agent: job.Agent, Job: job.ID, Cause: job.Blocked, Attach: job.Attach,
	})
}

// noteUntrustedNotify warns the user who is about to walk away and wait for a notification.
func (a *App) noteUntrustedNotify() {
	if a.Team.Settings.WithholdsNotify() {
		a.user.Notef("warning: the MAM_NOTIFY command of .mam.env is not trusted, so it is not run; " +
			"`mam up` shows it and asks, or set it in your environment")
	}
}

// notify never changes a run's result.
func (a *App) notify(ctx context.Context, event notice) {
	command := a.Team.Settings.Get(workspace.NotifySetting)
	if command == "" {
		return
	}
	event.Root, event.Cause = a.Root.Dir, secret.Mask(event.Cause)
	line, _ := json.Marshal(event)
	notifier := proc.Shell(command, a.Root.Dir)
	notifier.Stdin = bytes.NewReader(append(line, '\n'))
	if err := notifier.Supervise(context.WithoutCancel(ctx), notifyLimit, noteWriter{a.user}); err != nil {
		a.user.Notef("warning: MAM_NOTIFY failed: %v", err)
	}
}

// noteWriter shows a child's output among the user's notes.
type noteWriter struct{ user User }

func (w noteWriter) Write(output []byte) (int, error) {
	w.user.Notef("%s", strings.TrimSuffix(string(output), "\n"))
	return len(output), nil
}
