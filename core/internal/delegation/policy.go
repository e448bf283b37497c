package delegation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

// mode is MAM_AUTOCOMPLETE: whether a turn's end may complete a job whose agent forgot `done`.
type mode string

const (
	modeOn     mode = "on"
	modeShadow mode = "shadow"
	modeOff    mode = "off"
)

// evidence is all that the policy knows.
type evidence struct {
	// signals are this job's own, since its last delivery.
	signals        []agent.Event
	agentAlive     bool
	submitterAlive bool
	state          agent.State
	// report is what the agent has written, if a turn has ended; otherwise reportProblem says why not.
	report        string
	reportProblem error
	// elapsed counts from submission or delivery, and quiet from the last sign of work.
	elapsed, quiet time.Duration
}

// decision is what to do. The zero value keeps waiting.
type decision struct {
	end    *ending
	remind bool
	// wouldComplete is a completion that the mode held back.
	wouldComplete bool
}

func failure(reason, detail string) decision {
	return decision{end: &ending{status: Errored, reason: reason, detail: detail}}
}

// decide is the policy. Silence, a still screen or an idle state never complete a job.
func decide(job Job, seen evidence, mode mode) decision {
	decided := decideOnTurn(job, seen, mode)
	if decided.end != nil {
		return decided
	}
	switch {
	case !seen.agentAlive:
		return failure(ReasonAgentExited, "its pane or process is gone; bring it back with `mam resume --session "+text.ShellCommand(job.Session)+"`")
	case seen.elapsed > seconds(job.TimeoutSeconds):
		return failure(ReasonDeadline, fmt.Sprintf("not finished within %s; --timeout gives it longer", seconds(job.TimeoutSeconds)))
	case job.Status == Pending && !seen.submitterAlive:
		return decision{end: &ending{status: Cancelled, reason: ReasonAbandoned, detail: "its submitter ended before it was delivered"}}
	case job.Status == Running && job.IdleTimeoutSeconds > 0 && seen.quiet > seconds(job.IdleTimeoutSeconds) &&
		seen.state != agent.Working && seen.state != agent.Blocked:
		return failure(ReasonIdle, fmt.Sprintf("no sign of work for %s", seconds(job.IdleTimeoutSeconds)))
	}
	return decided
}

func decideOnTurn(job Job, seen evidence, mode mode) decision {
	last, ended := turnEnd(seen.signals)
	switch {
	case !ended:
		return decision{}
	case last.Type == agent.Failed:
		return failure(cmp.Or(last.Reason, agent.Other), text.Line(last.Text, 500))
	case last.Type == agent.Interrupted:
		return failure(ReasonInterrupted, "a person interrupted its turn")
	}
	report, problem := seen.report, seen.reportProblem
	if job.ByMessage {
		report, problem = last.Text, checkMessage(last.Text)
	}
	switch {
	// An agent that answers by message cannot run `done`, so no mode holds its answer back.
	case mode != modeOn && !job.ByMessage:
		return decision{wouldComplete: mode == modeShadow && problem == nil}
	case problem == nil:
		return decision{end: &ending{status: Completed, reason: ReasonTurnEnded, report: report}}
	case len(job.Deliveries) < 2:
		return decision{remind: true}
	}
	return failure(ReasonNoReport, fmt.Sprintf("%v; its last message was: %s", problem, text.Line(last.Text, 1000)))
}

// turnEnd finds the signal that ended the job's work. Later turns are somebody else's.
func turnEnd(signals []agent.Event) (agent.Event, bool) {
	i := slices.IndexFunc(signals, func(e agent.Event) bool {
		return e.Type == agent.Failed || e.Type == agent.Interrupted || e.Type == agent.TurnEnded && !e.Background
	})
	if i < 0 {
		return agent.Event{}, false
	}
	return signals[i], true
}

func checkMessage(message string) error {
	if strings.TrimSpace(message) == "" {
		return fmt.Errorf("the final message is empty")
	}
	if len(message) > ReportLimit {
		return fmt.Errorf("the final message is over the limit of 16 MiB")
	}
	return nil
}
