package loop

import (
	"context"
	"errors"
	"slices"
	"sync"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop/tags"
)

// request is what a step wants of one agent.
type request struct {
	agent string
	kind  delegation.Kind
	// template and facts make the brief.
	template    string
	facts       facts
	attachments []string
}

// asking is the job that carries a request.
type asking struct {
	Job string `json:"job"`
	// Flaw is what was wrong with the tags of Flawed, the job that this one repeats.
	Flaw   string `json:"flaw,omitempty"`
	Flawed string `json:"flawed_job,omitempty"`
}

type answer struct {
	job, report string
	tags        tags.Report
}

// askAll runs the requests at once. It waits for all of them even when one fails: finished work is kept for a resume.
func (r *Runner) askAll(ctx context.Context, requests []request) ([]answer, error) {
	answers, failures := make([]answer, len(requests)), make([]error, len(requests))
	var unsent []request
	for _, request := range requests {
		if sent, err := r.adoptable(ctx, r.Asked[request.agent]); err != nil {
			return nil, err
		} else if !sent {
			unsent = append(unsent, request)
		}
	}
	if err := r.enlist(unsent...); err != nil {
		return nil, err
	}
	var running sync.WaitGroup
	for i, request := range requests {
		asked := r.Asked[request.agent]
		running.Go(func() { answers[i], failures[i] = r.pursue(ctx, request, asked) })
	}
	running.Wait()
	return answers, errors.Join(failures...)
}

// ask is askAll for the planner or the creator, either of whom may have a question for a person.
func (r *Runner) ask(ctx context.Context, one request) (answer, error) {
	answers, err := r.askAll(ctx, []request{one})
	if err != nil {
		return answer{}, err
	}
	if answers[0].tags.Asks() {
		r.Question = one.agent + " has a question:\n" + excerpt(answers[0].report)
		delete(r.Asked, one.agent)
		return answer{}, questionError(r.Question)
	}
	return answers[0], nil
}

// adoptable reports whether an earlier process left a job that is running or completed.
func (r *Runner) adoptable(ctx context.Context, asked *asking) (bool, error) {
	if asked == nil {
		return false, nil
	}
	job, err := r.Desk.Settle(ctx, asked.Job)
	if errors.Is(err, delegation.ErrNoJob) {
		r.Jobs = slices.DeleteFunc(r.Jobs, func(record JobRecord) bool { return record.ID == asked.Job })
		return false, nil
	}
	if job.Status == delegation.Pending { // its runner has ended, though in a sandbox that cannot be seen
		job, err = r.Desk.Cancel(ctx, job.ID)
	}
	r.recordJob(job)
	return job.Status == delegation.Running || job.Status == delegation.Completed, err
}

// pursue gets an answer, and asks once more if its tags are flawed.
func (r *Runner) pursue(ctx context.Context, request request, asked *asking) (answer, error) {
	for {
		got, err := r.obtain(ctx, request, asked)
		flaw := flawOf(request.kind, got.tags)
		if err != nil || flaw == "" || asked.Flaw != "" {
			return got, err
		}
		r.Progress.Notef("%s is asked once more: %s", request.agent, flaw)
		if err := r.enlistAgain(request, asked, flaw, got.job); err != nil {
			return got, err
		}
	}
}

func flawOf(kind delegation.Kind, report tags.Report) string {
	switch kind {
	case delegation.Review:
		if pass, problem := report.Verdict(); pass || problem != "" {
			return problem
		}
		return report.NearMiss("ESCALATE")
	case delegation.Adjudicate:
		return report.NearMiss("ADJUDICATION")
	case delegation.Arbitrate:
		return report.NearMiss("ARBITRATION", "QUESTION")
	case delegation.Fix:
		return report.NearMiss("REBUT", "QUESTION")
	}
	return report.NearMiss("QUESTION")
}

// resultOf is a report's tag, for people.
func resultOf(kind delegation.Kind, report tags.Report) string {
	pass, problem := report.Verdict()
	switch {
	case kind == delegation.Review && pass:
		return "PASS"
	case kind == delegation.Review && problem == "":
		return "NOT PASS"
	case kind == delegation.Review:
		return "no verdict"
	case kind == delegation.Adjudicate && report.Sustained():
		return "SUSTAINED"
	case kind == delegation.Adjudicate:
		return "OVERRULED"
	case report.Asks():
		return "QUESTION"
	case kind == delegation.Arbitrate && report.CreatorWins():
		return "CREATOR"
	case kind == delegation.Arbitrate:
		return "REVIEWER"
	case kind == delegation.Fix && len(report.Rebuttals()) > 0:
		return "REBUT"
	}
	return ""
}
