package delegation

import (
	"slices"
	"time"

	"multi-agent-mux/core/internal/agent"
)

// A command that outlives its turn may be a build whose result the model waits for, or a server that never ends.
// Nothing tells them apart, so the more surely the agent has finished, the sooner MAM stops waiting for its commands.
const (
	patienceAfterVerdict  = 10 * time.Second
	patienceAfterReport   = 2 * time.Minute
	patienceWithoutReport = 10 * time.Minute
)

// turnEnd finds the signal that ended the job's work. Later turns are somebody else's.
func turnEnd(signals []agent.Event) (index int, found bool) {
	index = slices.IndexFunc(signals, func(e agent.Event) bool {
		return e.Type == agent.Failed || e.Type == agent.Interrupted || e.Type == agent.TurnEnded && !e.Background
	})
	return index, index >= 0
}

// onlyCommandsLeft reports whether the model's turn is over while commands that it started still run.
func onlyCommandsLeft(signals []agent.Event) bool {
	return len(signals) > 0 && signals[len(signals)-1].OnlyCommands
}

// turnIsOver reports whether the model has stopped, whatever commands it has left running.
func turnIsOver(signals []agent.Event) bool {
	_, ended := turnEnd(signals)
	return ended || onlyCommandsLeft(signals)
}

// outwaitedCommands reports whether the job's turn counts as ended although commands still run.
func outwaitedCommands(job Job, seen evidence) bool {
	if !onlyCommandsLeft(seen.signals) || !seen.status.BetweenTurns() {
		return false
	}
	waited := seen.now.Sub(seen.signals[len(seen.signals)-1].At)
	if job.ByMessage {
		report, _ := reportInMessages(seen.signals)
		switch decided := (message{text: report}).decision() != ""; {
		case decided && job.EarlierCommands:
			return true
		case decided || job.EarlierCommands:
			return waited >= patienceAfterVerdict
		}
		return waited >= patienceWithoutReport
	}
	if job.ByMarkedMessage {
		if _, problem := markedReport(job.Kind, seen.signals); problem == nil {
			return job.EarlierCommands || waited >= patienceAfterVerdict
		}
	}
	if seen.reportProblem == nil {
		return job.EarlierCommands || waited >= patienceAfterReport
	}
	// An agent that has been reminded and still gives no report does wait for its command.
	return !job.reminded() && waited >= patienceWithoutReport
}
