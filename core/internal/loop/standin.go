package loop

import (
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/delegation"
)

// A stand-in takes an agent's place, and the run goes on knowing that place by the agent's name. So the focus, the
// findings, the verdicts and the disputes pass to the stand-in, and only a job's record says who really had the job.

// Fallback is the CLI of an agent's stand-in.
type Fallback struct {
	Kind    string `json:"kind"`
	Model   string `json:"model,omitempty"`
	Command string `json:"command,omitempty"`
}

func (f Fallback) String() string {
	if f.Model == "" {
		return f.Kind
	}
	return f.Kind + " with " + f.Model
}

// StandInName is the name under which an agent's stand-in runs.
func StandInName(agent string) string { return agent + "-stand-in" }

// ReasonNotStarted ends the job of a stand-in that could not be started.
const ReasonNotStarted = "not_started"

// unavailabilities are the only ends of a job after which its place changes hands. No report is among them, so an
// objection never brings in a more lenient reviewer.
var unavailabilities = map[string]string{
	delegation.ReasonRateLimit: "is at a usage limit",
	delegation.ReasonAuth:      "has lost its login",
	ReasonNotStarted:           "could not be started",
}

// nextStandIn describes the stand-in if the next job of an agent's place goes to it, and is empty otherwise.
// Whoever had the last job keeps the place, and so its conversation, until it is unavailable itself.
func (r Record) nextStandIn(agent string) string {
	for _, job := range slices.Backward(r.Jobs) {
		if job.Agent != agent {
			continue
		}
		if wasStandIn, unavailable := job.StandIn != "", unavailabilities[job.Reason] != ""; wasStandIn != unavailable {
			return r.Options.Fallbacks[agent].String()
		}
		break
	}
	return ""
}

// MayHandOver reports whether an agent has a stand-in, and its pending job has not just changed hands.
func (s State) MayHandOver(agent string) bool {
	_, has := s.Options.Fallbacks[agent]
	return has && s.Pending[agent].HandedOver == ""
}

// handOver makes a new job due at once, unless both the agent and its stand-in have just been unavailable.
func (s *State) handOver(pending *PendingJob, job JobRecord) bool {
	if !s.MayHandOver(job.Agent) || unavailabilities[job.Reason] == "" {
		return false
	}
	fallback := s.Options.Fallbacks[job.Agent]
	if job.StandIn != "" {
		s.remark("The stand-in of %s %s, so %[1]s is tried again.", job.Agent, unavailabilities[job.Reason])
	} else {
		s.remark("%s %s, so %s stands in for it.", job.Agent, unavailabilities[job.Reason], fallback)
	}
	pending.Job, pending.HandedOver, pending.Trouble, pending.Pause = "", job.Reason, "", 0
	return true
}

// Session is the name of the agent that really has the job.
func (j JobRecord) Session() string {
	if j.StandIn != "" {
		return StandInName(j.Agent)
	}
	return j.Agent
}

// standInsOfHeadline names each stand-in that has done a job.
func (r Record) standInsOfHeadline() string {
	var named []string
	for _, job := range r.Jobs {
		words := fmt.Sprintf("; %s stood in for %s", job.StandIn, job.Agent)
		if job.StandIn != "" && job.Status == delegation.Completed && !slices.Contains(named, words) {
			named = append(named, words)
		}
	}
	return strings.Join(named, "")
}
