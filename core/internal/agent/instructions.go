package agent

import (
	"os"
	"path/filepath"

	"multi-agent-mux/core/internal/base/statefile"
)

// InstructionsFile holds the standing instructions of the latest launch. It is missing if the CLI was given none.
func (in Instance) InstructionsFile() string { return filepath.Join(in.StateDir, "instructions.md") }

// Instructed reports whether the running CLI has MAM's standing instructions.
func (in Instance) Instructed() bool {
	_, err := os.Stat(in.InstructionsFile())
	return err == nil
}

// Instruct writes InstructionsFile. A kind calls it when it passes Launch.Instructions on to its CLI.
func (l Launch) Instruct() error {
	return statefile.Write(l.InstructionsFile(), []byte(l.Instructions))
}

// MayInstructBy is for a CLI that keeps only the last value of these flags. MAM's instructions must not take the place
// of the user's own, which may be among the agent args, or hidden in a script that --command names.
func (l Launch) MayInstructBy(flags ...string) bool {
	return l.Settings.Command == "" && l.GivenFlag(flags...) == ""
}
