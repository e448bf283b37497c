package present

import (
	"strconv"
	"strings"
	"time"

	"multi-agent-mux/core/internal/delegation"
)

// Job is one job as it stands.
func Job(job delegation.Job) Output {
	return Output{Text: strings.TrimSuffix(jobTable([]delegation.Job{job})+"\n"+job.Detail, "\n"), JSON: job}
}

// Jobs is the result of `mam job list`.
func Jobs(jobs []delegation.Job) Output {
	return Output{Text: jobTable(jobs), JSON: map[string]any{"jobs": jobs}}
}

func jobTable(jobs []delegation.Job) string {
	rows := [][]string{{"ID", "KIND", "SESSION", "STATUS", "REASON", "PARENT", "TOKENS"}}
	for _, job := range jobs {
		tokens := "unknown"
		if job.Tokens != nil {
			tokens = strconv.FormatInt(*job.Tokens, 10)
		}
		rows = append(rows, []string{
			job.ID, string(job.Kind), job.Session, string(job.Status), job.Reason, job.Parent, tokens,
		})
	}
	return table(rows)
}

// JobReport is a job that was waited for. The report is empty unless it was completed.
func JobReport(job delegation.Job, report string) Output {
	type reportedJSON struct {
		delegation.Job
		Report string `json:"report"`
	}
	return Output{Text: strings.TrimSuffix(report, "\n"), JSON: reportedJSON{job, report}}
}

// JobEvents is the result of `mam job logs`.
func JobEvents(events []delegation.Event) Output {
	out := Output{JSON: map[string]any{"events": append([]delegation.Event{}, events...)}}
	for _, event := range events {
		out.addLine("%s", strings.TrimSpace(event.At.Local().Format(time.DateTime)+"  "+event.Event+"  "+event.Detail))
	}
	return out
}
