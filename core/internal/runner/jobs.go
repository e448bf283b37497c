package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/loop/tags"
	"multi-agent-mux/core/internal/runstore"
)

var errNoStandIn = errors.New("the stand-in does not run")

// ask sees one job through. Its errors are the job's own, so that the other agents can finish theirs.
func (r *Runner) ask(ctx context.Context, state loop.State, ask loop.Ask, meanwhile func(loop.Event)) loop.Event {
	unanswered := func(err error) loop.Event { return loop.Unanswered{Job: ask.Job, Failure: loop.FailureOf(err)} }
	_, err := r.Jobs.Load(ask.Job)
	how, session := "adopted", state.Job(ask.Job).Session()
	if errors.Is(err, delegation.ErrNoJob) {
		how, err = "started", r.submit(ctx, state, ask)
	}
	if errors.Is(err, errNoStandIn) {
		return loop.Answered{Job: delegation.Job{
			ID: ask.Job, Kind: ask.Kind, Session: session, Ended: r.Clock.Now(),
			Status: delegation.Errored, Reason: loop.ReasonNotStarted, Detail: err.Error(),
		}}
	} else if err != nil {
		return unanswered(fault.Failed.Errorf("%w", err))
	}
	r.User.Notef("%s%s: %s %s (job %s)", roundPrefix(state), session, ask.Kind, how, ask.Job)
	job, err := r.Jobs.Wait(ctx, ask.Job, func(blocked delegation.Blocked) {
		if !state.MayHandOver(ask.Agent) || !r.Jobs.EndAtLogin(ctx, blocked) {
			meanwhile(loop.Blocked{Job: ask.Job, Cause: blocked.Cause, Attach: blocked.Attach})
		}
	})
	answered := loop.Answered{Job: job}
	if err == nil && job.Status == delegation.Completed {
		answered.Report, err = r.Jobs.Report(job.ID)
		answered.Tags = tags.Parse(answered.Report)
	}
	if err != nil {
		return unanswered(err)
	}
	r.showEnd(state, answered)
	for _, advice := range delegation.Needs(job.Session, answered.Report+"\n"+job.Detail) {
		meanwhile(loop.Remarked{Text: advice})
	}
	return answered
}

func (r *Runner) submit(ctx context.Context, state loop.State, ask loop.Ask) error {
	if err := r.awaitTurn(ctx, state, ask); err != nil {
		return err
	}
	job := state.Job(ask.Job)
	if job.StandIn != "" {
		if err := r.startStandIn(ctx, ask.Agent, state.Options.Fallbacks[ask.Agent]); err != nil {
			return fmt.Errorf("%w: %w", errNoStandIn, err)
		}
	}
	if ask.Kind == delegation.Implement || ask.Kind == delegation.Fix {
		if err := r.tree.beginTurn(ctx); err != nil {
			return err
		}
	}
	facts, attachments, err := r.gather(ctx, state, ask)
	if err != nil {
		return err
	}
	brief, err := r.briefs.render(state.Step, facts)
	if err != nil {
		return err
	}
	_, err = r.Jobs.Submit(ctx, delegation.Request{
		ID: ask.Job, Kind: ask.Kind, Session: job.Session(), Text: brief, Attachments: attachments,
		Parent: state.Options.Parent, Timeout: state.Options.Timeout, IdleTimeout: state.Options.IdleTimeout,
	})
	if err != nil || state.Step != loop.StepRepair && (state.Step != loop.StepReview || state.Options.Verify == "") {
		return err
	}
	// The log is read-only, so every job can have the one copy. The job is not delivered before it is waited for.
	return os.Link(r.verifyLog(state), filepath.Join(facts.JobDir, runstore.VerifyLog))
}

// startStandIn keeps a CLI out of the user's tree while a stranger's revision is judged. That revision may be checked
// out there, and a CLI runs the hooks of the folder that it starts in.
func (r *Runner) startStandIn(ctx context.Context, agent string, fallback loop.Fallback) error {
	dir := ""
	if r.untrusted {
		dir = ReviewersFolder(r.Root)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return r.StartStandIn(ctx, agent, dir, fallback)
}

// awaitTurn says why a job repeats an earlier one, and waits out the pause that comes before it.
func (r *Runner) awaitTurn(ctx context.Context, state loop.State, ask loop.Ask) error {
	pending := state.Pending[ask.Agent]
	if pending.Pause == 0 {
		if pending.Flaw != "" {
			r.User.Notef("%s is asked once more: %s", ask.Agent, pending.Flaw)
		}
		return nil
	}
	r.User.Notef("%s was stopped by %s; trying again in %s", ask.Agent, pending.Trouble, pending.Pause)
	select {
	case <-r.Clock.After(min(ask.NotBefore.Sub(r.Clock.Now()), pending.Pause)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *Runner) showEnd(state loop.State, answered loop.Answered) {
	job := answered.Job
	line := fmt.Sprintf("%s%s: %s %s after %s", roundPrefix(state), job.Session, job.Kind, job.Status,
		job.Ended.Sub(job.Created).Round(100*time.Millisecond))
	result := job.Reason
	if job.Status == delegation.Completed {
		result = loop.ResultOf(job.Kind, answered.Tags)
	}
	if result != "" {
		line += ": " + result
	}
	// A lone review has one round, and its result follows with the same findings.
	if job.Kind == delegation.Review && state.Options.Mode != loop.ReviewOnly {
		for _, finding := range loop.FindingsIn(answered.Tags, state.Options.Folder()) {
			line += fmt.Sprintf("\n%s%s: %s", finding.Place(), finding.Severity, finding.Text)
		}
	}
	if r.Verbose && answered.Report != "" {
		line += "\n" + text.CodeBlock(loop.Excerpt(answered.Report))
	}
	r.User.Notef("%s", line)
}

func roundPrefix(state loop.State) string {
	if state.Iteration == 0 {
		return ""
	}
	return fmt.Sprintf("round %d: ", state.Iteration)
}

// cancel ends a job that is still open, and interrupts its agent.
func (r *Runner) cancel(ctx context.Context, id string) (loop.Event, error) {
	job, err := r.Jobs.Cancel(ctx, id)
	if errors.Is(err, delegation.ErrNoJob) {
		return loop.JobSeen{Job: delegation.Job{ID: id}}, nil
	}
	return loop.JobSeen{Job: job}, err
}

// takeOver finds out what has become of a job that an earlier process of this run sent.
func (r *Runner) takeOver(ctx context.Context, id string) (loop.Event, error) {
	job, err := r.Jobs.EndIfFinished(ctx, id)
	// Only its submitter delivers a pending job. That process has ended, though in a sandbox this cannot be seen.
	if errors.Is(err, delegation.ErrNoJob) || job.Status == delegation.Pending {
		return r.cancel(ctx, id)
	}
	return loop.JobSeen{Job: job}, err
}
