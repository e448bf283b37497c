package rig

import (
	"cmp"
	"strings"

	"multi-agent-mux/tests/rig/script"
)

// Jobs and Script say how a scripted agent behaves.
type (
	Jobs   = script.Jobs
	Script = script.Script
)

// Spec describes a scripted agent.
type Spec struct {
	Name string
	// Kind is "custom" (the default), or "claude" for an agent with signals.
	Kind string
	// Role is "reviewer" by default.
	Role string
	// Jobs is short for Script.Jobs.
	Jobs   Jobs
	Script Script
	// Onboard sends the onboarding job, which most tests have no use for.
	Onboard bool
	// Flags are added to `mam create`.
	Flags []string
}

// Agent is a scripted agent.
type Agent struct {
	Spec
	world *World
	files script.Files
}

// Agent writes the script, and starts nothing.
func (w *World) Agent(spec Spec) *Agent {
	w.T.Helper()
	spec.Kind, spec.Role = cmp.Or(spec.Kind, "custom"), cmp.Or(spec.Role, "reviewer")
	a := &Agent{spec, w, script.Files{Dir: w.scripts(), Session: spec.Name}}
	if spec.Jobs == nil {
		spec.Jobs = spec.Script.Jobs
	}
	a.SetJobs(spec.Jobs)
	w.Link("scripted-agent", w.ScriptedAgent)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.agents = append(w.agents, a)
	return a
}

// Create starts a scripted agent, and wants that to succeed.
func (w *World) Create(spec Spec) *Agent {
	w.T.Helper()
	a := w.Agent(spec)
	a.Create().Run().OK()
	return a
}

// Create is the `mam create` for this agent.
func (a *Agent) Create() *Command {
	return a.world.Mam(append([]string{"create"}, a.CreateFlags()...)...)
}

// CreateFlags are the flags of Create, for a wrapper.
func (a *Agent) CreateFlags() []string {
	flags := []string{
		"--session", a.Name, "--agent", a.Kind, "--role", a.Role, "--command", a.world.Bin + "/scripted-agent",
	}
	if !a.Onboard {
		flags = append(flags, "--no-onboard")
	}
	return append(flags, a.Flags...)
}

// SetJobs changes how the agent does its next jobs.
func (a *Agent) SetJobs(jobs Jobs) {
	a.Script.Jobs = jobs
	a.world.Must(a.files.Save(a.Script))
}

// Submit is a `mam job submit` to this agent.
func (a *Agent) Submit(prompt string, flags ...string) *Command {
	return a.world.Mam(append([]string{"job", "submit", "--agent-session", a.Name, "--prompt", prompt}, flags...)...)
}

// Log returns the agent's log entries of one type, from all its launches.
func (a *Agent) Log(of script.EntryType) []script.Entry { return a.files.Log(of) }

// Logs waits until the agent has logged n entries of a type.
func (a *Agent) Logs(n int, of script.EntryType) {
	a.world.T.Helper()
	a.world.Until(a.Name+" logs "+string(of), func() bool { return len(a.Log(of)) >= n })
}

// Lines lists the lines that were submitted to the agent.
func (a *Agent) Lines() []string {
	var lines []string
	for _, entry := range a.Log(script.Line) {
		lines = append(lines, entry.Text)
	}
	return lines
}

// Launch is the pid, arguments, environment and folder of the agent's latest launch.
func (a *Agent) Launch() script.Entry {
	a.world.T.Helper()
	a.Logs(1, script.Started)
	launches := a.Log(script.Started)
	return launches[len(launches)-1]
}

// Output is what the agent's snippets have printed.
func (a *Agent) Output() string { return a.world.Read(a.files.Output()) }

// Status is the agent's entry in `mam status --json`.
func (a *Agent) Status() Session { return a.world.Session(a.Name) }

// Becomes waits until `mam status` gives the agent a state.
func (a *Agent) Becomes(state string) {
	a.world.T.Helper()
	a.world.Until(a.Name+" is "+state, func() bool { return a.Status().State == state })
}

// Type is a person typing in the agent's pane. See Mux.Type.
func (a *Agent) Type(keys string) { a.world.Mux.Type(a.world, a.Status().Pane.ID, keys) }

// Shows waits until the agent's screen holds words.
func (a *Agent) Shows(words string) {
	w, pane := a.world, a.Status().Pane.ID
	w.T.Helper()
	w.Until(a.Name+" shows "+words, func() bool { return strings.Contains(w.Mux.Screen(w, pane), words) })
}

// Jobs lists the agent's jobs, oldest first.
func (a *Agent) Jobs() []Job {
	var own []Job
	for _, job := range a.world.Jobs() {
		if job.Session == a.Name {
			own = append(own, job)
		}
	}
	return own
}

// Job waits until the agent has n jobs, and returns the nth as it is stored now.
func (a *Agent) Job(n int) Job {
	a.world.T.Helper()
	a.world.Until(a.Name+" has the job", func() bool { return len(a.Jobs()) >= n })
	return a.Jobs()[n-1]
}

// Detach gives the agent a job with --detach, and returns the job's ID.
func (a *Agent) Detach(flags ...string) string {
	a.world.T.Helper()
	n := len(a.Jobs())
	a.Submit("Work.", append(flags, "--detach")...).Run().OK()
	return a.Job(n + 1).ID
}
