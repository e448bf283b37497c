package host

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"multi-agent-mux/core/internal/agent"
)

// copyJob copies the folder of the job that a prompt delivers, and returns a prompt that names the copy of its brief.
// That is for a CLI which refuses to read the files that git ignores, as it does all of MAM's.
func (c Config) copyJob(prompt string) (string, error) {
	id := agent.JobOf(prompt)
	original, copied := filepath.Join(c.JobsDir, id), filepath.Join(c.CopiesDir, id)
	const briefName = "brief.md"
	if c.CopiesDir == "" || prompt != agent.JobLine(id, filepath.Join(original, briefName)) {
		return prompt, nil
	}
	if err := errors.Join(c.emptyCopies(), os.CopyFS(copied, os.DirFS(original))); err != nil {
		return "", err
	}
	// The root follows no link out of the folder, in case an agent has put one there.
	root, err := os.OpenRoot(copied)
	if err != nil {
		return "", err
	}
	defer root.Close()
	brief, err := root.ReadFile(briefName)
	if err == nil {
		err = root.WriteFile(briefName, bytes.ReplaceAll(brief, []byte(original), []byte(copied)), 0o600)
	}
	return agent.JobLine(id, filepath.Join(copied, briefName)), err
}

// emptyCopies leaves a private, empty folder, which the CLI needs from its start.
func (c Config) emptyCopies() error {
	if c.CopiesDir == "" {
		return nil
	}
	return errors.Join(os.RemoveAll(c.CopiesDir), os.Mkdir(c.CopiesDir, 0o700))
}
