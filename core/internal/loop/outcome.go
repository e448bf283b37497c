package loop

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"multi-agent-mux/core/internal/base/fault"
)

// Outcome is how a run ended. It is empty while the run goes on, and after it was killed.
type Outcome string

// The outcomes. Planned is that of PlanOnly.
const (
	Approved    Outcome = "approved"
	Rejected    Outcome = "rejected"
	Stalled     Outcome = "stalled"
	TreeChanged Outcome = "tree_changed"
	Failed      Outcome = "failed"
	NeedsPerson Outcome = "needs_person"
	Interrupted Outcome = "interrupted"
	Planned     Outcome = "planned"
)

// Words is the outcome for people.
func (o Outcome) Words() string {
	switch o {
	case "":
		return "unfinished"
	case NeedsPerson:
		return "needs a person"
	}
	return strings.ReplaceAll(string(o), "_", " ")
}

// Reached reports whether the run did what it was for.
func (o Outcome) Reached() bool { return o == Approved || o == Planned }

// Err is nil for a run that has reached its goal. Otherwise its kind gives the run's exit code.
func (r Record) Err() error {
	switch {
	case r.Outcome.Reached():
		return nil
	case r.Outcome == Interrupted:
		return fault.Signal{Number: syscall.Signal(r.Signal)}
	case r.Outcome == NeedsPerson && r.Step == StepApprovePlan:
		return fault.Unconfirmed.Errorf("%s", r.Cause)
	case r.Outcome == NeedsPerson:
		return fault.NeedsPerson.Errorf("%s", r.Cause)
	case r.Outcome == Failed:
		return errors.New(r.Cause)
	}
	return fmt.Errorf("%s: %s", r.Outcome, r.Cause)
}
