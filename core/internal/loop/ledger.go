package loop

import (
	"slices"

	"multi-agent-mux/core/internal/delegation"
)

// These methods enter what the agents said into a record, as a run goes on or from the shell loop's log.

func (r *Record) jobRecord(id string) *JobRecord {
	if i := slices.IndexFunc(r.Jobs, func(record JobRecord) bool { return record.ID == id }); i >= 0 {
		return &r.Jobs[i]
	}
	return &JobRecord{}
}

func (r *Record) recordJob(job delegation.Job) *JobRecord {
	record := r.jobRecord(job.ID)
	record.Status, record.Reason, record.Ended, record.Tokens = job.Status, job.Reason, job.Ended, job.Tokens
	record.Blocked, record.Attach = "", ""
	return record
}

func (r *Record) takeVerdict(reviewer string, got answer) {
	pass, _ := got.tags.Verdict()
	r.ReviewStatus[reviewer] = Verdict{Pass: pass, Tree: r.Tree, Round: r.Iteration, Job: got.job}
	if !pass {
		r.Objections = append(r.Objections, Objection{Round: r.Iteration, Reviewer: reviewer, Text: excerpt(got.report), Settlement: Stands})
	}
}

// takeAnswer adds the creator's report to each objection that stands.
func (r *Record) takeAnswer(report string) {
	for i := range r.Objections {
		if r.Objections[i].Settlement == Stands {
			r.Objections[i].Answer = excerpt(report)
		}
	}
}

// answerObjections closes the last round's objections when a new tree comes up for review.
func (r *Record) answerObjections() {
	for i := range r.Objections {
		if r.Objections[i].Settlement == Stands {
			r.Objections[i].Settlement = Answered
		}
	}
}

func (r *Record) takeAdjudication(reviewer, rebuttal string, got answer) {
	objection := r.objectionOf(reviewer)
	objection.Answer = "" // it was this rebuttal
	objection.Exchanges = append(objection.Exchanges, Exchange{Rebuttal: excerpt(rebuttal), Adjudication: excerpt(got.report)})
	if got.tags.Sustained() {
		r.withdraw(reviewer, WithdrawnByAuthor)
	}
}

func (r *Record) takeArbitration(reviewer string, got answer) {
	if exchange := r.lastExchange(reviewer); exchange != nil {
		exchange.Arbitration = excerpt(got.report)
	}
	if got.tags.CreatorWins() {
		r.withdraw(reviewer, WithdrawnByArbiter)
	}
}

func (r *Record) withdraw(reviewer string, how Settlement) {
	verdict := r.ReviewStatus[reviewer]
	verdict.Withdrawn = true
	r.ReviewStatus[reviewer], r.objectionOf(reviewer).Settlement = verdict, how
}

// objectionOf is the reviewer's latest objection.
func (r *Record) objectionOf(reviewer string) *Objection {
	for i, objection := range slices.Backward(r.Objections) {
		if objection.Reviewer == reviewer {
			return &r.Objections[i]
		}
	}
	return &Objection{}
}

func (r *Record) lastExchange(reviewer string) *Exchange {
	if exchanges := r.objectionOf(reviewer).Exchanges; len(exchanges) > 0 {
		return &exchanges[len(exchanges)-1]
	}
	return nil
}
