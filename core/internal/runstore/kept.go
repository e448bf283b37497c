package runstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

// keptLimit is low because every brief of every run carries the kept notes.
const keptLimit = 64 * text.KiB

// KeptFile holds the notes that outlive their run. It is plain text, for the user to read and edit.
func (s Store) KeptFile() string { return s.root.State("notes.md") }

// KeptNotes is the text of KeptFile, or nothing.
func (s Store) KeptNotes() (string, error) {
	notes, err := text.ReadUserFile(s.KeptFile(), keptLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(notes), err
}

// Keep adds a note to KeptFile as a paragraph, with the question that it answers if there is one.
func (s Store) Keep(ctx context.Context, question, note string) error {
	if err := CheckNote(note); err != nil {
		return err
	}
	held, err := lock.Acquire(ctx, s.root.Lock("notes"), lock.Exclusive, time.Minute)
	if err != nil {
		return err
	}
	defer held.Release()
	notes, err := s.KeptNotes()
	if err != nil {
		return err
	}
	if question != "" {
		note = text.Line(question, 2000) + "\nThe user's answer: " + note
	}
	if strings.Contains("\n\n"+notes+"\n\n", "\n\n"+strings.TrimSpace(note)+"\n\n") {
		return nil
	}
	if notes = strings.TrimSpace(notes+"\n\n"+note) + "\n"; len(notes) > keptLimit {
		return fmt.Errorf("%s would be over its limit of %s; shorten the note, or delete from the file what no "+
			"longer holds", s.KeptFile(), text.Size(keptLimit))
	}
	return statefile.Write(s.KeptFile(), []byte(notes))
}
