package loop

import (
	"fmt"
	"path/filepath"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/statefile"
)

type note struct {
	Version  int    `json:"version"`
	Question string `json:"question,omitempty"`
	Text     string `json:"text"`
}

const notesFile = "notes.ndjson"

// addNote also answers the open question.
func (r *Runner) addNote(text string) error {
	if text == "" {
		if r.Question != "" {
			return questionError(r.Question)
		}
		return nil
	}
	err := statefile.Append(r.workFile(notesFile), note{RecordVersion, r.Question, text})
	r.Question = ""
	return err
}

// AddNote gives guidance to the next briefs of the run that has this checkpoint, from any process.
func AddNote(paths Paths, text string) error {
	state, err := loadCheckpoint(paths.Checkpoint)
	if err != nil {
		return fmt.Errorf("the running loop takes no notes: %w", err)
	}
	return statefile.Append(filepath.Join(paths.Runs, state.Run, notesFile), note{Version: RecordVersion, Text: text})
}

func questionError(question string) error {
	return fault.NeedsPerson.Errorf("%s\nAnswer with `mam loop --resume --note TEXT`", question)
}
