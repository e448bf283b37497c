package loop

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/delegation"
)

var errWrongStandIn = errors.New("a place changed hands without cause, or did not with cause")

var fallbacks = []map[string]Fallback{
	nil, {"a": {Kind: "spare"}}, {"maker": {Kind: "spare"}, "boss": {Kind: "spare"}, "b": {Kind: "spare"}},
}

func (j *playedJob) wasUnavailable() bool {
	return slices.Contains([]string{delegation.ReasonRateLimit, delegation.ReasonAuth, ReasonNotStarted}, j.Reason)
}

// judgeHolder wants a job to go to whoever had the last one in that place, unless that one was unavailable. So no
// report, least of all an objection, brings in another agent.
func (w *world) judgeHolder(sent *playedJob) error {
	_, has := w.options.Fallbacks[sent.Session]
	last := w.lastJobOf(sent.Session)
	if want := has && last != nil && last.byStandIn != last.wasUnavailable(); sent.byStandIn != want {
		return fmt.Errorf("%w: %s of %s", errWrongStandIn, sent.Kind, sent.Session)
	}
	return nil
}

// judgeStandIns wants each stand-in that has worked in the headline, and no run given up with one left untried.
func (w *world) judgeStandIns() error {
	for agent := range w.options.Fallbacks {
		last := w.lastJobOf(agent)
		worked := w.count(func(job *playedJob) bool { return job.Session == agent && job.byStandIn && job.heard }) > 0
		if w.state.Outcome == Approved && worked && !strings.Contains(w.state.Cause, "spare stood in for "+agent) {
			return fmt.Errorf("%w: the headline hides the stand-in of %s", errWrongStandIn, agent)
		}
		tried := w.count(func(job *playedJob) bool { return job.Session == agent && job.byStandIn }) > 0
		if last != nil && last.wasUnavailable() && !tried && strings.Contains(w.state.Cause, last.ID) &&
			strings.Contains(w.state.Cause, last.Reason) {
			return fmt.Errorf("%w: the stand-in of %s was not tried", errWrongStandIn, agent)
		}
	}
	return nil
}
