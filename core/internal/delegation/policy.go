package delegation

import (
	"cmp"
	"fmt"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

// mode is MAM_AUTOCOMPLETE: whether a turn's end may complete a job in place of `done`.
type mode string

const (
	modeOn     mode = "on"
	modeShadow mode = "shadow"
	modeOff    mode = "off"
)

// oversizePatience lets an agent without signals shorten a report that `done` has refused for its size.
const oversizePatience = 3 * time.Second

// evidence is all that the policy knows.
type evidence struct {
	now time.Time
	// signals are this job's own, since its last delivery.
	signals    []agent.Event
	agentAlive bool
	// submitterAlive is known only of a pending job.
	submitterAlive bool
	status         agent.Status
	// report is what the agent has written, once its turn is over. reportProblem says why it cannot be used.
	report        string
	reportProblem error
	// oversize is set while the report is over the limit, whether or not the turn is over.
	oversize error
	// refused is when `done` last refused the report of an agent without signals. No turn's end will follow that.
	refused time.Time
	// elapsed counts from submission or delivery, and quiet from the last sign of work.
	elapsed, quiet time.Duration
}

// decision is what to do. The zero value keeps waiting.
type decision struct {
	end *ending
	// remind is the problem with the report, of which the agent is to be told.
	remind error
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
	timeout, idleTimeout := seconds(job.TimeoutSeconds), seconds(job.IdleTimeoutSeconds)
	active := seen.status.State == agent.Working || seen.status.State == agent.Blocked
	switch {
	case seen.oversize != nil && !seen.refused.IsZero() && seen.now.Sub(seen.refused) > oversizePatience:
		return failure(ReasonNoReport, seen.oversize.Error())
	case !seen.agentAlive:
		resume := text.ShellCommand("mam", "resume", "--session", job.Session)
		return failure(ReasonAgentExited, "its pane or process is gone; bring it back with `"+resume+"`")
	case seen.elapsed > timeout && seen.oversize != nil:
		return failure(ReasonDeadline, fmt.Sprintf("not finished within %s, because %v", timeout, seen.oversize))
	case seen.elapsed > timeout:
		return failure(ReasonDeadline, fmt.Sprintf("not finished within %s; --timeout gives it longer", timeout))
	case job.Status == Pending && !seen.submitterAlive:
		const detail = "its submitter ended before it was delivered"
		return decision{end: &ending{status: Cancelled, reason: ReasonAbandoned, detail: detail}}
	case job.Status == Running && idleTimeout > 0 && seen.quiet > idleTimeout && !active:
		return failure(ReasonIdle, fmt.Sprintf("no sign of work for %s", idleTimeout))
	}
	return decided
}

// decideOnTurn is the part of the policy that reads the end of the agent's turn.
func decideOnTurn(job Job, seen evidence, mode mode) decision {
	turn := seen.signals
	if index, ended := turnEnd(turn); ended {
		turn = turn[:index+1]
	} else if !outwaitedCommands(job, seen) {
		return decision{}
	}
	last := turn[len(turn)-1]
	switch last.Type {
	case agent.Failed:
		return failure(cmp.Or(last.Reason, agent.Other), text.Line(last.Text, 500))
	case agent.Interrupted:
		return failure(ReasonInterrupted, "a person interrupted its turn")
	}
	report, problem := reportOf(job, seen, turn)
	switch {
	// An agent that is to answer by message has not been told to run `done`, so no mode holds its answer back.
	case mode != modeOn && !job.ByMessage && !job.ByMarkedMessage:
		return decision{wouldComplete: mode == modeShadow && problem == nil}
	case problem == nil:
		return decision{end: &ending{status: Completed, reason: ReasonTurnEnded, report: report}}
	case !job.reminded():
		return decision{remind: problem}
	}
	return failure(ReasonNoReport, fmt.Sprintf("%v; its last message was: %s", problem, text.Line(last.Text, 1000)))
}
