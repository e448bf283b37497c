// Package runner performs the effects of a run: it sends the jobs, takes the snapshots and runs the verify command.
// The rules that choose those effects are in the loop package.
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"multi-agent-mux/core/internal/base/clock"
	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// User is the person's side of a run. Its methods may be called concurrently.
type User interface {
	Notef(format string, args ...any)
	// Confirm returns a fault.Unconfirmed unless a person says yes. The error names the flag that answers instead.
	Confirm(ctx context.Context, question, flag string) error
}

// Runner is one run. Begin or Resume comes before Drive, all under the lock of the run's working tree.
type Runner struct {
	Root  workspace.Root
	Jobs  *delegation.Service
	Store runstore.Store
	Clock clock.Clock
	User  User
	// Verbose shows each report as it comes.
	Verbose bool
	// Show is called whenever the record has changed.
	Show func(loop.Record)
	// OnBlocked is called when a job has come to need a person.
	OnBlocked func(run string, job loop.JobRecord)
	// OnOutcome is called once the run has an outcome. Its export goes on meanwhile.
	OnOutcome func()
	// Summarize gives the text of the exported summary.
	Summarize func(loop.Record) string
	// StartStandIn has an agent's stand-in running, in dir or else in that agent's folder.
	StartStandIn func(ctx context.Context, agent, dir string, fallback loop.Fallback) error

	// Only the goroutine of Drive touches state. Each effect gets the state as it was when the effect started.
	state  loop.State
	saved  bool
	tree   *tree
	briefs briefs
	rules  []loop.Rule
	reviewing
}

// Record is the run as it stands.
func (r *Runner) Record() loop.Record { return r.state.Record }

// State is the run with all that it takes to go on.
func (r *Runner) State() loop.State { return r.state }

// news is an event from an effect. ended is the effect, unless it goes on.
type news struct {
	event loop.Event
	ended loop.Effect
}

// Drive goes on until the run has an outcome, and exports its reports.
func (r *Runner) Drive(ctx context.Context) loop.Record {
	err := r.performAll(ctx)
	if signal, stopped := errors.AsType[fault.Signal](context.Cause(ctx)); stopped {
		r.apply(loop.Stopped{Signal: int(signal.Number), Cause: signal.Error()})
		err = r.performAll(context.WithoutCancel(ctx)) // What is left to do is to cancel the open jobs.
	}
	r.abortOn(err)
	r.finish(context.WithoutCancel(ctx))
	r.Show(r.state.Record)
	return r.state.Record
}

// performAll starts each effect that the rules call for, and applies the events, until none is called for any more.
// No effect outlives it.
func (r *Runner) performAll(ctx context.Context) error {
	ctx, abort := context.WithCancelCause(ctx)
	var work sync.WaitGroup
	defer work.Wait()
	defer abort(nil)
	events, started := make(chan news), map[loop.Effect]bool{}
	send := func(heard news) {
		select {
		case events <- heard:
		case <-ctx.Done():
		}
	}
	for effects := loop.Next(r.state); len(effects) > 0; effects = loop.Next(r.state) {
		// A job's ID must be on disk before the job exists, or a resume would pay for it again. A snapshot costs
		// nothing to repeat, and the answers that led to it are in their jobs, so its save can wait for its result.
		if _, onlyLooks := effects[0].(loop.Snapshot); onlyLooks && len(effects) == 1 {
			r.Show(r.state.Record)
		} else if err := r.saveIfGoing(); err != nil {
			return err
		}
		for _, effect := range effects {
			if state := r.state; !started[effect] {
				started[effect] = true
				work.Go(func() {
					defer debug.ExitOnPanic()
					event, err := r.perform(ctx, state, effect, func(event loop.Event) { send(news{event: event}) })
					if err != nil {
						abort(err)
					}
					send(news{event, effect})
				})
			}
		}
		var heard news
		select {
		case heard = <-events:
		case <-ctx.Done():
		}
		if ctx.Err() != nil { // An effect that was cut short has nothing true to tell.
			return context.Cause(ctx)
		}
		delete(started, heard.ended)
		r.apply(heard.event)
		if blocked, is := heard.event.(loop.Blocked); is && blocked.Cause != "" {
			// It is saved first, so that whoever is called can already see it in `mam loop wait`.
			if err := r.saveIfGoing(); err != nil {
				return err
			}
			record := r.state.Record
			work.Go(func() {
				defer debug.ExitOnPanic()
				r.OnBlocked(record.Run, record.Job(blocked.Job))
			})
		}
	}
	return nil
}

// perform does one effect and returns the event that ends it. An error ends the run.
func (r *Runner) perform(
	ctx context.Context, state loop.State, effect loop.Effect, meanwhile func(loop.Event),
) (loop.Event, error) {
	slog.Debug("effect", "run", state.Run, "effect", fmt.Sprintf("%T", effect))
	switch effect := effect.(type) {
	case loop.Ask:
		return r.ask(ctx, state, effect, meanwhile), nil
	case loop.Cancel:
		return r.cancel(ctx, effect.Job)
	case loop.Snapshot:
		return r.look(ctx, state, effect)
	case loop.Verify:
		return r.verify(ctx, state, effect)
	case loop.Commit:
		return r.commit(ctx, state, effect)
	case loop.Restore:
		return r.restore(ctx, effect)
	case loop.ConfirmPlan:
		return r.confirmPlan(ctx, state)
	}
	return nil, fmt.Errorf("the runner does not know the effect %T", effect)
}

func (r *Runner) apply(event loop.Event) {
	before := r.state
	r.state, r.saved = loop.Apply(before, r.Clock.Now(), event), false
	slog.Debug("transition", "run", before.Run, "event", fmt.Sprintf("%T", event), "from", before.Step,
		"to", r.state.Step, "round", r.state.Iteration, "tree", r.state.Tree, "outcome", r.state.Outcome)
	r.showRemarks(len(before.Remarks))
}

func (r *Runner) showRemarks(from int) {
	for _, remark := range r.state.Remarks[from:] {
		r.User.Notef("%s", remark)
	}
}

func (r *Runner) abortOn(err error) {
	if err != nil {
		r.apply(loop.Aborted{Failure: loop.FailureOf(err)})
	}
}

// saveIfGoing does not save a run that has ended, since a full disk would then keep its jobs from being cancelled.
// Saving that last state is left to finish.
func (r *Runner) saveIfGoing() error {
	r.Show(r.state.Record)
	if r.saved || r.state.Outcome != "" {
		return nil
	}
	r.saved = true
	return r.Store.Save(r.state)
}
