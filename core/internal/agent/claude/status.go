package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
)

// status is sessions/<pid>.json. It appears once the start-up dialogs are over.
type status struct {
	PID        int
	SessionID  string
	Status     string
	WaitingFor string
	// ProcStart is the process's start in the system's own terms.
	ProcStart string
	// The times are in milliseconds.
	StartedAt, StatusUpdatedAt int64
}

const (
	idle    = "idle"
	waiting = "waiting"
	busy    = "busy"
	// shell is an idle input box while a background command runs.
	shell = "shell"
)

// hookPatience is how long a ready CLI may go without its first hook call before its hooks count as switched off.
const hookPatience = 20 * time.Second

var dialogs = []agent.DialogText{
	{Words: "Yes, I trust this folder", Name: "trust this folder"},
	{Words: "Choose the text style", Name: "first-run set-up"},
	{Words: "Select login method", Name: "login"},
	{Words: "Detected a custom API key", Name: "use the API key"},
	{Words: "running in Bypass Permissions mode", Name: "accept bypass permissions mode"},
	{Words: "to confirm", Name: "a dialog"},
	{Words: "esc to cancel", Name: "a dialog"},
	{Words: "esc to close", Name: "a dialog"},
	{Words: "enter to continue", Name: "a dialog"},
}

func inspect(in agent.Instance, screen *mux.Screen) agent.Status {
	seen := ownSignals(in)
	if screen == nil || seen.State == agent.Blocked {
		return seen
	}
	var boxed bool
	if seen.Input, boxed = agent.RuledBox(*screen, "❯"); boxed || seen.State == agent.Working && !seen.OnlyCommands {
		return seen
	}
	if name := agent.NameDialog(*screen, dialogs); name != "" {
		return agent.Status{State: agent.Blocked, Dialog: name}
	}
	if seen.BetweenTurns() {
		return agent.Status{State: agent.Unknown}
	}
	return seen
}

func ownSignals(in agent.Instance) agent.Status {
	current := ownStatus(in)
	switch current.Status {
	case "":
		return agent.Status{State: agent.Starting}
	case waiting:
		return agent.Status{State: agent.Blocked, Dialog: cmp.Or(current.WaitingFor, "a dialog")}
	case busy, shell:
		return agent.Status{State: agent.Working, OnlyCommands: current.Status == shell}
	case idle:
		if log, err := os.Stat(agent.SignalLog(in.StateDir)); err == nil && log.Size() > 0 {
			return agent.Status{State: agent.Idle}
		}
		if time.Since(time.UnixMilli(current.StartedAt)) > hookPatience {
			const cause = "its hooks do not run: check disableAllHooks and allowManagedHooksOnly in its settings"
			return agent.Status{State: agent.Blocked, Dialog: cause}
		}
		return agent.Status{State: agent.Starting}
	}
	return agent.Status{State: agent.Unknown}
}

func statusFolder(in agent.Instance) string { return filepath.Join(home(in), "sessions") }

// ownStatus is the status of the pane's process, or of the nearest claude below a wrapper script.
// It is zero if there is none.
func ownStatus(in agent.Instance) status {
	launched := in.Launched().UnixMilli()
	// A killed claude leaves its file behind, for a later process with the same pid.
	own := readStatus(filepath.Join(statusFolder(in), strconv.Itoa(in.Pane.PID)+".json"))
	if own.PID != 0 && own.StartedAt >= launched {
		return own
	}
	var nearest status
	distance := -1
	for _, other := range allStatuses(in) {
		steps := slices.Index(proc.Lineage(other.PID), in.Process())
		if steps >= 0 && other.StartedAt >= launched && (distance < 0 || steps < distance) {
			nearest, distance = other, steps
		}
	}
	return nearest
}

func allStatuses(in agent.Instance) []status {
	var all []status
	for _, path := range agent.Glob(statusFolder(in), "*.json") {
		all = append(all, readStatus(path))
	}
	return all
}

// readStatus tries again when it catches the CLI in mid-write.
func readStatus(path string) (found status) {
	for range 5 {
		data, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(data, &found) == nil {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return found
}
