package loop

import (
	"slices"

	"multi-agent-mux/core/internal/delegation"
)

// These methods enter what the agents said into a record, as a run goes on or from the shell loop's log.
// For a job or an objection that the record lacks they change a throw-away value, so a damaged file cannot crash them.

func (r *Record) jobRecord(id string) *JobRecord {
	if i := slices.IndexFunc(r.Jobs, func(record JobRecord) bool { return record.ID == id }); i >= 0 {
		return &r.Jobs[i]
	}
	return &JobRecord{}
}

// recordJob enters a job as it is stored, and forgets one that was never created.
func (r *Record) recordJob(job delegation.Job) *JobRecord {
	if job.Status == "" {
		r.Jobs = slices.DeleteFunc(r.Jobs, func(record JobRecord) bool { return record.ID == job.ID })
	}
	record := r.jobRecord(job.ID)
	record.Status, record.Reason, record.Ended, record.Tokens = job.Status, job.Reason, job.Ended, job.Tokens
	record.Blocked, record.Attach = "", ""
	return record
}

func (r *Record) takeVerdict(reviewer string, answer Answer) {
	verdict := Verdict{
		Pass: answer.Pass, Escalates: answer.Escalates, Tree: r.Tree, Round: r.Iteration,
		BaseTree: r.BaseTree, Job: answer.Job, FirstJob: answer.FirstJob,
	}
	if answer.Pass {
		verdict.Text = answer.Text
	} else {
		objection := Objection{Round: r.Iteration, Reviewer: reviewer, Text: answer.Text, Settlement: Stands}
		r.Objections = append(r.Objections, objection)
	}
	r.ReviewStatus[reviewer] = verdict
	r.takeFindings(reviewer, answer)
}

// takeCreatorsAnswer adds the creator's report to each objection that stands.
func (r *Record) takeCreatorsAnswer(answer Answer) {
	for i := range r.Objections {
		if r.Objections[i].Settlement == Stands {
			r.Objections[i].Answer = answer.Text
		}
	}
}

// closeAnsweredObjections closes the last round's objections when a new tree comes up for review.
func (r *Record) closeAnsweredObjections() {
	for i := range r.Objections {
		if r.Objections[i].Settlement == Stands {
			r.Objections[i].Settlement = AnsweredWithChange
		}
	}
}

// takeAdjudication turns the creator's answer to an objection into the rebuttal of a new exchange.
func (r *Record) takeAdjudication(reviewer string, answer Answer) {
	objection := r.objectionOf(reviewer)
	exchange := Exchange{Rebuttal: objection.Answer, Adjudication: answer.Text}
	objection.Answer, objection.Exchanges = "", append(slices.Clone(objection.Exchanges), exchange)
	if answer.Withdraws || r.Options.Planner == "" {
		r.rule(reviewer, answer, false)
	}
}

// takeArbitration completes the last exchange. An objection that was not rebutted gets one with the ruling alone.
func (r *Record) takeArbitration(reviewer string, answer Answer) {
	objection := r.objectionOf(reviewer)
	objection.Exchanges = slices.Clone(objection.Exchanges)
	if len(objection.Exchanges) == 0 {
		objection.Exchanges = []Exchange{{}}
	}
	objection.Exchanges[len(objection.Exchanges)-1].Arbitration = answer.Text
	r.rule(reviewer, answer, true)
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

// LastExchange is the latest dispute over the reviewer's latest objection, if there was one.
func (r Record) LastExchange(reviewer string) (Exchange, bool) {
	exchanges := r.objectionOf(reviewer).Exchanges
	if len(exchanges) == 0 {
		return Exchange{}, false
	}
	return exchanges[len(exchanges)-1], true
}

// OpenObjections lists the objections that stand in the way of an approval.
func (r Record) OpenObjections() []Objection {
	return slices.DeleteFunc(slices.Clone(r.Objections), func(objection Objection) bool {
		return objection.Settlement != Stands || slices.Contains(r.Dropped, objection.Reviewer)
	})
}
