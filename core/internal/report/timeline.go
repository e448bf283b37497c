package report

import (
	"slices"
	"time"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
)

// timeline places a run's jobs on one axis, in per cent.
type timeline struct {
	Lanes  []lane
	Rounds []roundMark
	// Shortened is set if a pause, as before a resume, is not to scale.
	Shortened bool
}

type lane struct {
	Agent string
	Bars  []bar
}

type bar struct {
	loop.JobRecord
	Left, Width float64
}

type roundMark struct {
	Round int
	Left  float64
}

func timelineOf(record loop.Record) (t timeline) {
	jobs := slices.SortedStableFunc(slices.Values(record.Jobs), func(a, b loop.JobRecord) int {
		return a.Started.Compare(b.Started)
	})
	var longestPause time.Duration
	for _, job := range jobs {
		longestPause = max(longestPause, job.Took(record.Timestamp))
	}
	starts := make([]time.Duration, len(jobs))
	var skipped, end time.Duration
	for i, job := range jobs {
		starts[i] = job.Started.Sub(jobs[0].Started) - skipped
		if excess := starts[i] - end - longestPause; excess > 0 {
			starts[i], skipped, t.Shortened = starts[i]-excess, skipped+excess, true
		}
		end = max(end, starts[i]+job.Took(record.Timestamp))
	}
	percent := func(span time.Duration) float64 { return 100 * float64(span) / float64(max(end, 1)) }
	bars := map[string][]bar{}
	for i, job := range jobs {
		bars[job.Agent] = append(bars[job.Agent], bar{job, percent(starts[i]), percent(job.Took(record.Timestamp))})
		if job.Round > 0 && (len(t.Rounds) == 0 || job.Round > t.Rounds[len(t.Rounds)-1].Round) {
			t.Rounds = append(t.Rounds, roundMark{job.Round, percent(starts[i])})
		}
	}
	for _, name := range record.Agents() {
		t.Lanes = append(t.Lanes, lane{name, bars[name]})
	}
	return t
}

// jobResult is a job's tag, or why it has none.
func jobResult(job loop.JobRecord) string {
	switch job.Status {
	case delegation.Completed:
		return job.Result
	case delegation.Errored, delegation.Cancelled:
		return job.Reason
	}
	return "still open"
}

// jobTone is the colour of a job.
func jobTone(job loop.JobRecord) string {
	switch {
	case job.Status != delegation.Completed:
		return "warn"
	case job.Kind == delegation.Review && job.Result == loop.Verdict{Pass: true}.String():
		return "good"
	case job.Kind == delegation.Review:
		return "bad"
	case job.Kind == delegation.Adjudicate || job.Kind == delegation.Arbitrate:
		return "dispute"
	}
	return "work"
}
