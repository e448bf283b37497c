package rig

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Session is an entry of `mam status --json`.
type Session struct {
	Name, Agent, Role, Status, State, Drift, Mux, Server, Label, Job string

	ConversationID string `json:"conversation_id"`
	Pane           struct {
		ID, Cwd string
		PID     int
	}
}

// Sessions runs `mam status --json`.
func (w *World) Sessions() []Session {
	w.T.Helper()
	var status struct{ Sessions []Session }
	w.Mam("status", "--json").Run().OK().JSON(&status)
	return status.Sessions
}

// Session is the entry of an agent that must exist.
func (w *World) Session(name string) Session {
	w.T.Helper()
	for _, session := range w.Sessions() {
		if session.Name == name {
			return session
		}
	}
	w.T.Fatalf("status lists no agent %s", name)
	return Session{}
}

// Job is a job.json. Reading it applies no policy.
type Job struct {
	ID, Kind, Session, Status, Reason, Parent string

	Created time.Time
}

// Jobs reads every job, oldest first.
func (w *World) Jobs() []Job {
	var jobs []Job
	entries, _ := os.ReadDir(w.Path(".mam/jobs"))
	for _, entry := range entries {
		var job Job
		if data, err := os.ReadFile(w.JobFile(entry.Name(), "job.json")); err == nil &&
			json.Unmarshal(data, &job) == nil {
			jobs = append(jobs, job)
		}
	}
	slices.SortStableFunc(jobs, func(a, b Job) int { return a.Created.Compare(b.Created) })
	return jobs
}

// Job reads a job that must exist.
func (w *World) Job(id string) (job Job) {
	w.T.Helper()
	w.Must(json.Unmarshal([]byte(w.Read(w.JobFile(id, "job.json"))), &job))
	return job
}

// UseUpTimeout lets a running job's whole timeout pass at once. A timeout that is short enough to wait for may also
// pass before a busy machine has got the job to where the test wants it.
func (w *World) UseUpTimeout(id string) {
	w.T.Helper()
	held, err := lockPath(w.JobFile(id, "lock"))
	w.Must(err)
	defer held.Close()
	path := w.JobFile(id, "job.json")
	var job Fields
	w.Must(json.Unmarshal([]byte(w.Read(path)), &job))
	job["clock"] = int64(job["clock"].(float64) - job["timeout"].(float64)*float64(time.Second))
	aged, err := json.Marshal(job)
	w.Must(errors.Join(err, os.WriteFile(path+".new", aged, 0o600), os.Rename(path+".new", path)))
}

// JobFile is the path of a file in a job's folder.
func (w *World) JobFile(id, name string) string { return w.Path(filepath.Join(".mam/jobs", id, name)) }

// Events lists the names of a job's events.
func (w *World) Events(id string) []string {
	var names []string
	data, _ := os.ReadFile(w.JobFile(id, "events.ndjson"))
	for line := range strings.Lines(string(data)) {
		var entry struct{ Event string }
		if json.Unmarshal([]byte(line), &entry) == nil {
			names = append(names, entry.Event)
		}
	}
	return names
}

// Ending is the job's status and reason, as "error deadline_timeout".
func (j Job) Ending() string { return strings.TrimSpace(j.Status + " " + j.Reason) }

// JobStatus runs `mam job status`, which applies the policy to the evidence.
func (w *World) JobStatus(id string) (job Job) {
	w.T.Helper()
	w.Mam("job", "status", "--job", id, "--json").Run().JSON(&job)
	return job
}

// WaitJob is a `mam job wait`.
func (w *World) WaitJob(id string) *Command { return w.Mam("job", "wait", "--job", id) }
