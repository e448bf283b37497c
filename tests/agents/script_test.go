//go:build agents

package agents

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"multi-agent-mux/tests/model"
)

// job is what the model has learnt of its job from the conversation alone.
type job struct {
	id, path string
	// brief is as the CLI's tool returned it, line numbers and all.
	brief, kind, session string
	// results holds one entry for each step that is done.
	results []string
}

// work is how the model does a job. It is planned anew for each request, so it may depend on the results so far.
type work struct {
	steps  []model.Reply
	report string
	// forgetsDone writes report.md, whatever the brief says, and leaves out `mam job done`.
	forgetsDone bool
}

var (
	jobLine   = regexp.MustCompile(`MAM job ([\w-]+): read (.+) and follow it\.`)
	briefHead = regexp.MustCompile(`# MAM job [\w-]+ \((\w+), for (.+?)\)`)
	// The command ends a line of the brief, which a CLI may have numbered or wrapped in JSON.
	doneCommand = regexp.MustCompile(`    (['/](?:[^\n\\]|\\')* job done [\w-]+)`)
)

func readJob(request model.Request) (j job) {
	for _, message := range request.Messages {
		if line := jobLine.FindStringSubmatch(message.Text); line != nil && message.Role == model.User {
			j = job{id: line[1], path: line[2]}
		} else if message.Role == model.ToolResult {
			j.results = append(j.results, message.Text)
		}
	}
	if len(j.results) > 0 {
		j.brief, j.results = cmp.Or(j.results[0], "nothing"), j.results[1:]
		if head := briefHead.FindStringSubmatch(j.brief); head != nil {
			j.kind, j.session = head[1], head[2]
		}
	}
	return j
}

// working is a model that follows the job protocol through the CLI's own tools: it reads the brief, takes the
// steps, and reports as the brief says.
func working(plan func(job) work) model.Script {
	return func(request model.Request) model.Reply {
		j := readJob(request)
		switch {
		case j.id == "":
			return model.Reply{Text: "Noted."}
		case j.brief == "":
			return model.Reply{Read: j.path}
		case j.kind == "":
			return model.Reply{Status: 400} // it could not read the brief
		}
		var planned work
		if j.kind != "onboard" {
			planned = plan(j)
		}
		steps := append(planned.steps, planned.finish(j)...)
		return steps[min(len(j.results), len(steps)-1)]
	}
}

func (planned work) finish(j job) []model.Reply {
	report := cmp.Or(planned.report, "Report of job "+j.id+".")
	done := doneCommand.FindStringSubmatch(j.brief)
	if done == nil && !planned.forgetsDone {
		if strings.Contains(j.brief, "Begin it with the line [REPORT]") {
			report = "[REPORT]\n" + report
		}
		return []model.Reply{{Text: report}}
	}
	steps := []model.Reply{
		{Write: &model.File{Path: filepath.Join(filepath.Dir(j.path), "report.md"), Content: report + "\n"}},
	}
	if !planned.forgetsDone {
		steps = append(steps, model.Reply{Shell: done[1]})
	}
	return append(steps, model.Reply{Text: "Finished."})
}

// taking is a model that takes the same steps in every job, and reports what came of them.
func taking(steps ...model.Reply) model.Script {
	return working(func(j job) work {
		return work{
			steps:  steps[:len(steps):len(steps)],
			report: "Results:\n" + strings.Join(j.results[:min(len(steps), len(j.results))], "\n"),
		}
	})
}
