// Package script is what a test tells the scripted agent, and what the agent logs in return.
package script

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// DirVariable names the folder of scripts, logs and gates. The agent finds its own files there by MAM_SESSION.
const DirVariable = "SCRIPTED_AGENT_DIR"

// Jobs maps a job to the sh snippet that is the agent's whole turn. The first key that matches wins:
// "review#2" (the agent's second review job), "review", then "*" (every kind but onboard).
// Without a match the snippet is `default`.
//
// A snippet runs in the agent's folder with JOB, KIND, COUNT (of jobs of this kind), DELIVERY (2 for a reminder),
// BRIEF and REPORT set, and with the functions of tests/cmd/scripted-agent/verbs.sh.
type Jobs map[string]string

// Chat is the key in Jobs for a line that is no job. Without it, such a turn does nothing.
const Chat = "chat"

// Script is read when the agent starts. Jobs is read again for each job.
type Script struct {
	Jobs Jobs
	// Start is a snippet that runs before anything is drawn. If it fails, the agent shows its output and exits.
	Start string
	// StartDialog is shown before the input box. Enter exits with 1, and "y" goes on.
	StartDialog string
	// Suggestion is drawn dim in the empty input box.
	Suggestion string
	// DropEnter is how long after a paste the agent ignores Enter.
	DropEnter time.Duration
	// Deaf is how long the agent discards input after it first draws the input box.
	Deaf time.Duration
	// ClaimsReady makes a deaf agent signal that it is idle.
	ClaimsReady bool
	// Frozen is how long the agent draws nothing after it accepts a line.
	Frozen time.Duration
	// Hesitant is how long the agent shows a line that it has accepted, before it signals that or starts on it.
	Hesitant time.Duration
	// PutsBack makes an interruption return the prompt to the input box, and leave no trace in the transcript.
	PutsBack bool
	// Forgetful makes --resume open a new conversation without a word.
	Forgetful bool
}

// EntryType says what an Entry records.
type EntryType string

// The entries of an agent's log.
const (
	Started EntryType = "started"
	// Line is a submitted line.
	Line EntryType = "line"
	// Discarded is input that came while the agent was deaf, or an Enter that came too early.
	Discarded EntryType = "discarded"
	// DialogKey is input that went to a dialog.
	DialogKey   EntryType = "dialog_key"
	TurnEnded   EntryType = "turn_ended"
	Interrupted EntryType = "interrupted"
	Exited      EntryType = "exited"
)

// Entry is one line of an agent's log.
type Entry struct {
	Type EntryType
	At   time.Time
	PID  int
	Text string `json:",omitempty"`
	// Job and Kind are set for a Line that delivers a job.
	Job  string `json:",omitempty"`
	Kind string `json:",omitempty"`
	// Args, Env and Dir are set for Started.
	Args []string `json:",omitempty"`
	Env  []string `json:",omitempty"`
	Dir  string   `json:",omitempty"`
}

// Files are one agent's files.
type Files struct{ Dir, Session string }

func (f Files) path(suffix string) string { return filepath.Join(f.Dir, f.Session+suffix) }

// Output is the file that the agent's snippets print to.
func (f Files) Output() string { return f.path(".out") }

// Gate is the file that `signal name` creates and `await name` waits for.
func Gate(dir, name string) string { return filepath.Join(dir, name+".gate") }

// Save replaces the script in one step.
func (f Files) Save(s Script) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.WriteFile(f.path(".new"), data, 0o600); err != nil {
		return err
	}
	return os.Rename(f.path(".new"), f.path(".json"))
}

// Load gives the zero Script to an agent that has none. A run's own agent, NAME@OWNER, falls back on that of NAME.
func (f Files) Load() (s Script) {
	data, err := os.ReadFile(f.path(".json"))
	if model, _, isOwn := strings.Cut(f.Session, "@"); err != nil && isOwn {
		return Files{f.Dir, model}.Load()
	}
	_ = json.Unmarshal(data, &s)
	return s
}

// Record adds to the log.
func (f Files) Record(entry Entry) {
	entry.At, entry.PID = time.Now(), os.Getpid()
	Append(f.path(".log"), entry)
}

// Append adds a line of JSON to a file.
func Append(path string, value any) {
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_ = json.NewEncoder(file).Encode(value)
		_ = file.Close()
	}
}

// Log returns the entries of one type, from every launch of the agent.
func (f Files) Log(of EntryType) []Entry {
	file, err := os.Open(f.path(".log"))
	if err != nil {
		return nil
	}
	defer file.Close()
	var entries []Entry
	for decoder := json.NewDecoder(bufio.NewReader(file)); ; {
		var entry Entry
		if decoder.Decode(&entry) != nil {
			return entries
		}
		if entry.Type == of {
			entries = append(entries, entry)
		}
	}
}
