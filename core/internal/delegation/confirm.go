package delegation

import (
	"context"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/mux"
)

const (
	// enterPatience is how long the line may sit in the input box before Enter counts as dropped.
	enterPatience = 500 * time.Millisecond
	// pastePatience is how long an idle agent may show neither the line nor a signal before the line counts as lost.
	pastePatience = 5 * time.Second
	// deliveryLimit is how long an agent may stay idle after it was sent a line.
	deliveryLimit = 2 * time.Minute
)

// helpAlong looks at the input box of an agent that has not confirmed its line. A lost line is pasted again without
// Enter, which follows only once the box shows the line. That leaves time for a late signal of the first one.
func (w *waiter) helpAlong(ctx context.Context, job Job) (*obstacle, error) {
	keyboard, err := w.lockKeyboard(ctx, job.Session)
	if err != nil {
		return nil, err
	}
	defer keyboard.Release()
	status, screen, err := w.agent.Look(ctx)
	if err == nil {
		err = w.readSignals(job)
	}
	if current, _ := w.Load(job.ID); err != nil || w.confirmed() || !current.Open() {
		return nil, err
	}
	input := squash(status.Input)
	switch {
	case status.State == agent.Blocked:
		return &obstacle{cause: status.Dialog, needsPerson: true}, nil
	case !status.BetweenTurns():
		w.pasted, w.idleSince = w.clock.Now(), w.clock.Now()
	case w.since(w.idleSince) > deliveryLimit:
		detail := "it never took the line; look at its pane: " + w.agent.Attach()
		_, err = w.end(ctx, job.ID, ending{status: Errored, reason: ReasonNotDelivered, detail: detail})
	case input == squash(w.line(job)):
		err = w.agent.Server.Send(ctx, w.agent.MuxPane(), "", mux.Enter)
		w.pasted = w.clock.Now()
	case ownLines().MatchString(input):
		err = w.clearInput(ctx, w.agent)
	case input != "":
		w.idleSince = w.clock.Now()
		return &obstacle{cause: "somebody's text is in its input box", needsPerson: true}, nil
	case !job.reminded() && strings.Contains(squash(screen.Text()), job.ID):
		// The line has left the box for the conversation. A slow CLI may look idle for long before it signals that.
	case w.since(w.pasted) > pastePatience:
		err = w.agent.Server.Send(ctx, w.agent.MuxPane(), w.line(job))
		w.pasted = w.clock.Now()
	}
	return nil, err
}

// resendIfLost sends the line of an agent without signals, if its submitter was killed just before the paste.
// A submitter that is alive holds the keyboard lock until it has recorded the paste, so its line is not sent twice.
func (w *waiter) resendIfLost(ctx context.Context, job Job) error {
	keyboard, err := w.lockKeyboard(ctx, job.Session)
	if err != nil {
		return err
	}
	defer keyboard.Release()
	if w.wasSent(job) {
		return nil
	}
	screen, err := w.agent.Server.Read(ctx, w.agent.MuxPane())
	current, _ := w.Load(job.ID)
	if err != nil || !current.Open() {
		return err
	}
	_, noReport := w.ownDraft(current)
	arrived := noReport == nil || w.logged(job.ID, eventProgress) || strings.Contains(squash(screen.Text()), job.ID)
	if !arrived {
		if err := w.agent.Submit(ctx, w.line(job)); err != nil {
			return err
		}
	}
	w.keepEvidence(job.ID, []agent.Event{{Type: sent, At: w.clock.Now(), Key: "1"}})
	return nil
}

func (s store) wasSent(job Job) bool {
	kept, _ := statefile.ReadLog[agent.Event](s.path(job.ID, evidenceFile))
	return slices.ContainsFunc(kept, func(e agent.Event) bool { return e.Type == sent })
}
