package present

import (
	"fmt"
	"strings"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
)

// Created is the result of `mam create`.
func Created(a session.Agent) Output {
	return output(describeAgent(a), "%s is ready (%s, %s). Attach with: %s", a.Name, a.Role, a.Agent, a.Attach())
}

// Stopped is the result of `mam stop`.
func Stopped(a session.Agent) Output { return output(describeAgent(a), "%s is %s", a.Name, a.Status) }

// Resumption is the line that `mam resume` prints as soon as one agent is back.
func Resumption(a session.Agent, how session.Resumption) string {
	return fmt.Sprintf("%s: %s. Attach with: %s", a.Name, how, a.Attach())
}

// Resumed is the result of `mam resume`. It has no text, since each Resumption has been printed.
func Resumed(agents []session.Agent) Output { return Output{JSON: sessionsJSON(agents, describeAgent)} }

// Up is the result of `mam up`, whether or not every agent has started.
func Up(results []app.StartResult) Output {
	rows := [][]string{{"NAME", "AGENT", "ROLE", "RESULT"}}
	for _, result := range results {
		rows = append(rows, []string{result.Agent.Name, result.Agent.Agent, string(result.Agent.Role), result.Result})
	}
	return Output{Text: table(rows), JSON: sessionsJSON(results, describeStart)}
}

// TeamIsUp is Up for a complete team, with what the user can do next.
func TeamIsUp(results []app.StartResult, file teamfile.File, hasSkills bool) Output {
	out := Up(results)
	out.addLine("\n`mam attach NAME` shows an agent's screen.")
	if !hasSkills {
		out.addLine("Optional: `mam install --restart` adds the skills with which your own agent can direct this team.")
	}
	out.addLine("\nThe team is up. Next: %s", nextStep(file))
	return out
}

func nextStep(file teamfile.File) string {
	switch creators := file.Names(registry.Creator); {
	case len(file.Names(registry.Reviewer)) == 0:
		return "add a reviewer to " + teamfile.Name + "; a loop needs one"
	case len(creators) == 0:
		return "mam review"
	case len(creators) > 1:
		return `mam loop --creator ` + creators[0] + ` --task "…"`
	}
	return `mam loop --task "…"`
}

// Down is the result of `mam down`. With all, no agent has failed to stop.
func Down(stopped []registry.Row, all bool) Output {
	out := Output{JSON: sessionsJSON(stopped, describeRow)}
	if len(stopped) == 0 && all {
		out.addLine("no agent is running")
	}
	for _, row := range stopped {
		out.addLine("%s is %s", row.Name, row.Status)
	}
	return out
}

// Protected is the result of `mam protect`.
func Protected(ids []string) Output {
	return output(map[string]any{"protected": ids}, "protected: %s", strings.Join(ids, ", "))
}

// Unprotected is the result of `mam unprotect`.
func Unprotected(id string) Output {
	return output(map[string]any{"unprotected": id}, "no longer protected: %s", id)
}
