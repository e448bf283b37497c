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

// press helps a line along that the agent has not confirmed, on the evidence of its input box. A lost line is
// pasted again without Enter, which follows only once the box shows it: so no line is ever submitted twice.
func (w *waiter) press(ctx context.Context, job Job) (*obstacle, error) {
	keyboard, err := w.lockKeyboard(ctx, job.Session)
	if err != nil {
		return nil, err
	}
	defer keyboard.Release()
	status, _, err := w.agent.Look(ctx)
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
	case status.State != agent.Idle:
		w.pasted, w.idleSince = time.Now(), time.Now()
	case time.Since(w.idleSince) > deliveryLimit:
		_, err = w.end(ctx, job.ID, *failure(ReasonNotDelivered, "it never took the line; look at its pane: "+w.agent.Attach()).end)
	case input == squash(w.line(job)):
		err = w.agent.Server.Send(ctx, w.agent.MuxPane(), "", mux.Enter)
		w.pasted = time.Now()
	case ownLines.MatchString(input):
		err = clearInput(ctx, w.agent)
	case input != "":
		w.idleSince = time.Now()
		return &obstacle{cause: "somebody's text is in its input box", needsPerson: true}, nil
	case time.Since(w.pasted) > pastePatience:
		err = w.agent.Server.Send(ctx, w.agent.MuxPane(), w.line(job))
		w.pasted = time.Now()
	}
	return nil, err
}

// redeem sends the line of an agent without signals, if its submitter was killed just before the paste.
// A submitter that lives holds the keyboard until it has recorded the paste.
func (w *waiter) redeem(ctx context.Context, job Job) error {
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
	if _, unwritten := w.ownDraft(current); unwritten != nil && !w.logged(job.ID, eventProgress) && !strings.Contains(squash(screen.Text()), job.ID) {
		if err := w.agent.Submit(ctx, w.line(job)); err != nil {
			return err
		}
	}
	w.keepEvidence(job.ID, []agent.Event{{Type: sent, At: time.Now(), Key: "1"}})
	return nil
}

func (s Store) wasSent(job Job) bool {
	kept, _ := statefile.ReadLog[agent.Event](s.path(job.ID, evidenceFile))
	return slices.ContainsFunc(kept, func(e agent.Event) bool { return e.Type == sent })
}
