package agent

import (
	"os"
	"path/filepath"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
)

// LaunchMark is the file whose time is that of the latest launch. It tells what this process wrote from what
// an earlier one left, perhaps under the same pid.
func (in Instance) LaunchMark() string { return filepath.Join(in.StateDir, "launched") }

// MarkLaunch dates the process that is about to start.
func (l Launch) MarkLaunch() error { return statefile.Write(l.LaunchMark(), nil) }

// Launched is in whole milliseconds, as the CLIs' own records are. It is zero if no launch was marked.
func (in Instance) Launched() time.Time { return Modified(in.LaunchMark()).Truncate(time.Millisecond) }

// Modified is zero for a path that does not exist.
func Modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
