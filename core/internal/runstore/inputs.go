package runstore

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
)

const (
	noteVersion  = 1
	rulesVersion = 1
)

// Note is guidance from the user, for every later brief of a run.
type Note struct {
	Version int `json:"version"`
	// Question is the agent's question that the note answers.
	Question string `json:"question,omitempty"`
	Text     string `json:"text"`
}

// Notes go into every later brief, so one note and all of a run's notes each have a limit.
const (
	noteLimit     = 64 * text.KiB
	allNotesLimit = text.MiB
)

// CheckNote refuses a note that is too long, or is not UTF-8.
func CheckNote(note string) error {
	_, err := text.Read(strings.NewReader(note), "the note", noteLimit)
	return err
}

// AddNote may be called from any process, also while the run goes on.
func (s Store) AddNote(run, question, note string) error {
	if err := errors.Join(CheckNote(note), os.MkdirAll(s.File(run), 0o700)); err != nil {
		return err
	}
	if info, err := os.Stat(s.File(run, notesFile)); err == nil && info.Size()+int64(len(note)) > allNotesLimit {
		return fmt.Errorf("the run's notes would be over the limit of %s; start a new run", text.Size(allNotesLimit))
	}
	return statefile.Append(s.File(run, notesFile), Note{noteVersion, question, note})
}

// Notes lists a run's notes, oldest first.
func (s Store) Notes(run string) ([]Note, error) {
	return statefile.ReadLog[Note](s.File(run, notesFile))
}

// Briefs is the folder with the user's own briefs, as they were when the run began.
func (s Store) Briefs(run string) string { return s.File(run, briefsDir) }

// KeepBriefs stores the user's own briefs by name, so that a creator who edits them cannot change the run.
func (s Store) KeepBriefs(run string, briefs map[string]string) error {
	for name, content := range briefs {
		if err := os.MkdirAll(s.Briefs(run), 0o700); err != nil {
			return err
		}
		if err := statefile.Write(s.File(run, briefsDir, name), []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

type keptRules struct {
	Version int         `json:"version"`
	Rules   []loop.Rule `json:"rules"`
}

// KeepRules stores the project's rules as they are when a run begins.
func (s Store) KeepRules(run string, rules []loop.Rule) error {
	if len(rules) == 0 {
		return nil
	}
	if err := os.MkdirAll(s.File(run), 0o700); err != nil {
		return err
	}
	return statefile.WriteJSON(s.File(run, rulesFile), keptRules{rulesVersion, rules})
}

// Rules reads what KeepRules stored. It refuses their loss, since the run would go on under other terms.
func (s Store) Rules(record loop.Record) ([]loop.Rule, error) {
	if record.Options.RulesHash == "" {
		return nil, nil
	}
	var kept keptRules
	err := statefile.ReadJSON(s.File(record.Run, rulesFile), rulesVersion, &kept)
	return kept.Rules, err
}
