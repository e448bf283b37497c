package proc

import (
	"os"
	"slices"
	"time"
)

const sandboxProgram = "bwrap"

// AwaitCallersSandboxes waits until the program that runs this hook has no bubblewrap sandbox that is still being set
// up, and no shell that may be about to start one.
func AwaitCallersSandboxes(timeout time.Duration) {
	for _, above := range Lineage(os.Getppid()) {
		if !slices.Contains(shells, programOf(Argv(above.PID))) {
			pollUntil(timeout, func() bool { return !startsSandbox(above.PID, childLister()) })
			return
		}
	}
}

// startsSandbox does not look into a sandbox that stands, where a command may keep a shell busy for hours.
func startsSandbox(pid int, childrenOf func(pid int) []ID) bool {
	return slices.ContainsFunc(childrenOf(pid), func(child ID) bool {
		if isStarting(child.PID) {
			return true
		}
		if isSandbox(child) {
			return !holdsCommand(child)
		}
		return startsSandbox(child.PID, childrenOf)
	})
}

func isSandbox(id ID) bool { return programOf(Argv(id.PID)) == sandboxProgram }

// holdsCommand shows that the sandbox stands, since bubblewrap starts the command only after its last mount.
func holdsCommand(sandbox ID) bool {
	for below := range Below(sandbox.PID) {
		if !isSandbox(below) {
			return true
		}
	}
	return false
}

// isStarting holds for a shell or a `tee` that is at work. Once their commands stand, they wait for a child or for
// input. A process has no name for a moment while it turns from the shell into the command.
func isStarting(pid int) bool {
	name := programOf(Argv(pid))
	return (name == "" || name == "tee" || slices.Contains(shells, name)) && isRunning(pid)
}
