package reset

import (
	"context"
	"errors"
	"fmt"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
)

// awaitIDs records the IDs that new agents have yet to show, within one patience for them all.
// It gives fault.IDPending if only time is lacking.
func (r *Reset) awaitIDs(ctx context.Context, entries []*entry) error {
	deadline := time.Now().Add(r.idPatience)
	var failures, pending []error
	for _, e := range entries {
		if err := r.awaitID(ctx, e, deadline); fault.KindOf(err) == fault.IDPending {
			pending = append(pending, err)
		} else {
			failures = append(failures, err)
		}
	}
	if failed := errors.Join(failures...); failed != nil {
		return failed
	}
	return errors.Join(pending...)
}

func (r *Reset) awaitID(ctx context.Context, e *entry, deadline time.Time) error {
	target, err := r.target(e)
	// An agent that was onboarded is back at ToOnboard if it has died without an ID, which the wait reports.
	if err != nil || target.Stage != AwaitingID && (target.Stage != ToOnboard || !e.Onboarded) {
		return err
	}
	a, err := r.team.Agent(e.Name)
	if err != nil {
		return err
	}
	r.team.Notef("%s: waiting for its conversation ID", e.Name)
	if _, err = r.agents.AwaitConversation(ctx, a, time.Until(deadline)); err == nil {
		err = r.agents.Follow(ctx, &a, false)
	}
	switch {
	case err != nil && fault.KindOf(err) != fault.IDPending:
		return err
	case a.ConversationID == "":
		return fault.IDPending.Errorf("%s is created again, but its conversation ID is not recorded yet", e.Name)
	case a.ConversationID == e.PreviousID && !r.cannotReopen(a.Row):
		return fmt.Errorf("%s has its previous conversation %s open again; "+
			"start a new one in its pane: `mam attach %s`", e.Name, e.PreviousID, text.ShellCommand(e.Name))
	}
	return nil
}
