// Package loop takes a task through planning, implementation, review and dispute.
// A run is a state machine: each step is a method, and the checkpoint says which one is next.
package loop

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
)

// Member is an agent as the loop needs to know it.
type Member struct {
	Name, Role, Dir string
	// Enrolled is set while the row is running, whether or not its process is.
	Enrolled bool
	// Unfit says why the agent cannot take a job.
	Unfit error
}

// Changes takes and compares snapshots of one working tree.
type Changes interface {
	Snapshot(ctx context.Context) (tree string, err error)
	Head(ctx context.Context) (commit string, err error)
	BaseTree(ctx context.Context, ref string) (tree string, err error)
	SaveDiff(ctx context.Context, from, to, path string) error
	Summary(ctx context.Context, from, to string) (string, error)
	Files(ctx context.Context, from, to string) ([]string, error)
}

// Progress is the person's side of a run. Its methods may be called concurrently.
type Progress interface {
	Notef(format string, args ...any)
	// Show is called whenever the record has changed.
	Show(record Record)
	// Confirm gives fault.Unconfirmed unless a person says yes.
	Confirm(ctx context.Context, question string) error
}

// Paths are where a run keeps its files.
type Paths struct {
	Checkpoint string
	// Runs holds a working folder per run, and Reports what each one promotes.
	Runs, Reports  string
	BriefOverrides string
}

// Runner is one run. Begin or Resume comes before Drive, all under the loop lock.
type Runner struct {
	Desk        *delegation.Desk
	Team        []Member
	OpenChanges func(ctx context.Context, dir string, exclude []string) (Changes, error)
	Progress    Progress
	Paths       Paths
	// Verbose shows each report as it comes.
	Verbose bool

	*checkpoint
	mutex   sync.Mutex
	changes Changes
	briefs  briefs
}

// Step is what a run does next.
type Step string

// The steps, in the order in which they can first occur.
const (
	StepPlan        Step = "plan"
	StepCritique    Step = "critique"
	StepRefine      Step = "refine"
	StepApprovePlan Step = "approve_plan"
	StepImplement   Step = "implement"
	StepVerify      Step = "verify"
	StepRepair      Step = "repair"
	StepReview      Step = "review"
	StepDecide      Step = "decide"
	StepReplan      Step = "replan"
	StepFix         Step = "fix"
	StepAdjudicate  Step = "adjudicate"
	StepArbitrate   Step = "arbitrate"
	StepSettle      Step = "settle"
)

var steps = map[Step]func(*Runner, context.Context) error{
	StepPlan: (*Runner).plan, StepCritique: (*Runner).critique, StepRefine: (*Runner).refine, StepApprovePlan: (*Runner).approvePlan,
	StepImplement: (*Runner).implement, StepVerify: (*Runner).verify, StepRepair: (*Runner).repair,
	StepReview: (*Runner).review, StepDecide: (*Runner).decide, StepReplan: (*Runner).replan, StepFix: (*Runner).fix,
	StepAdjudicate: (*Runner).adjudicate, StepArbitrate: (*Runner).arbitrate, StepSettle: (*Runner).settle,
}

// conclusion is how a step ends the run of its own accord.
type conclusion struct {
	outcome Outcome
	cause   string
}

func (c conclusion) Error() string { return string(c.outcome) + ": " + c.cause }

func conclude(outcome Outcome, format string, args ...any) error {
	return conclusion{outcome, fmt.Sprintf(format, args...)}
}

// Drive goes on until the run has an outcome, and promotes its reports. The error is nil only for Approved and Planned.
func (r *Runner) Drive(ctx context.Context) (Record, error) {
	var err error
	for err == nil {
		if err = context.Cause(ctx); err == nil {
			err = steps[r.Step](r, ctx)
		}
	}
	if ctx.Err() != nil {
		err = errors.Join(context.Cause(ctx), r.cancelAsked(ctx))
	}
	r.Outcome, r.Cause = outcomeOf(err)
	if r.Outcome != Approved && r.Outcome != Planned {
		err = errors.Join(err, r.suspend(context.WithoutCancel(ctx)))
	} else if err = r.complete(ctx); err != nil {
		r.Outcome, r.Cause = Failed, err.Error()
	}
	return r.Record, err
}

func outcomeOf(err error) (Outcome, string) {
	if concluded, found := errors.AsType[conclusion](err); found {
		return concluded.outcome, concluded.cause
	}
	if _, signalled := errors.AsType[fault.Signal](err); signalled {
		return Interrupted, err.Error()
	}
	if kind := fault.KindOf(err); kind == fault.NeedsPerson || kind == fault.Unconfirmed {
		return NeedsPerson, err.Error()
	}
	return Failed, err.Error()
}

// workFile is a file in the run's working folder.
func (r *Runner) workFile(name string) string { return filepath.Join(r.Paths.Runs, r.Run, name) }

// remark tells the person now, and the summary's reader later.
func (r *Runner) remark(format string, args ...any) {
	r.Remarks = append(r.Remarks, fmt.Sprintf(format, args...))
	r.Progress.Notef(format, args...)
}
