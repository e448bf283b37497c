package present

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/doctor"
	"multi-agent-mux/core/internal/registry"
)

// rootStatusJSON is the status of one repository.
type rootStatusJSON struct {
	Sessions []statusJSON `json:"sessions"`
	app.Activity
}

// Status is the result of `mam status`.
func Status(team []app.AgentStatus, activity app.Activity) Output {
	status := rootStatusJSON{sessionsJSON(team, describeStatus)["sessions"], activity}
	return Output{Text: statusText(status), JSON: status}
}

func statusText(status rootStatusJSON) string {
	rows := [][]string{{"NAME", "AGENT", "ROLE", "STATUS", "STATE", "DRIFT", "SERVER", "JOB"}}
	for _, a := range status.Sessions {
		// The JSON has the state dead for every agent without a process. To a reader that word means a crash.
		state := a.State
		if a.Status != registry.Running {
			state = "stopped"
		}
		rows = append(rows, []string{
			a.Name, a.Agent, string(a.Role), string(a.Status), string(state), string(a.Drift),
			a.Mux + ":" + a.Server, a.Job,
		})
	}
	shown := app.NoAgentYet
	if len(status.Sessions) > 0 {
		shown = table(rows)
	}
	if len(status.Runs) > 0 {
		shown += "\n\n" + runTable(status.Runs)
	}
	for _, queue := range status.Queues {
		shown += "\n\n" + queue.Progress() + "\n" + queueTable(queue)
	}
	return shown
}

// StatusOfAll is the result of `mam status --all`. The error joins those of the repositories.
func StatusOfAll(statuses []app.RootStatus) (out Output, failed error) {
	type repositoryJSON struct {
		Root string `json:"root"`
		rootStatusJSON
		Error string `json:"error,omitempty"`
	}
	all, shown := []repositoryJSON{}, []string{}
	for _, status := range statuses {
		one, err := repositoryJSON{Root: status.Dir}, status.Err
		if unreadable := json.Unmarshal(status.Printed, &one); unreadable == nil {
			shown = append(shown, status.Dir+"\n"+statusText(one.rootStatusJSON))
		} else if err == nil {
			err = fmt.Errorf("the mam in %s printed no status; run `mam doctor` there", status.Dir)
		}
		if err != nil {
			one.Error, failed = err.Error(), errors.Join(failed, err)
		}
		all = append(all, one)
	}
	if len(all) == 0 {
		shown = []string{"You use MAM in no repository yet; `mam up` starts a team in one."}
	}
	return Output{Text: strings.Join(shown, "\n\n"), JSON: map[string]any{"repositories": all}}, failed
}

// Mendings is one pass of `mam monitor`.
func Mendings(found []app.Mending) Output {
	out := Output{JSON: map[string]any{"drift": found}}
	if len(found) == 0 {
		out.addLine("no drift")
	}
	for _, m := range found {
		out.addLine("%s: %s; %s", m.Session, m.Drift, cmp.Or(m.Change, "not changed"))
	}
	return out
}

// Health is the result of `mam doctor`.
func Health(found []doctor.Finding) Output {
	const line = "%-8s %-13s %s"
	var out Output
	for _, f := range found {
		out.addLine(line, f.Level, f.Check, f.Detail)
		if f.Remedy != "" {
			out.addLine(line, "", "", "→ "+f.Remedy)
		}
		if f.Level == doctor.Problem {
			out.Exit = 1
		}
	}
	out.JSON = map[string]any{"ok": out.Exit == 0, "findings": found}
	return out
}
