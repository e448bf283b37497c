package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/workspace"
)

// A detached run is a child that resumes the checkpoint which its starter has just written.
// It inherits the loop lock, and a pipe that it closes once it can be waited for and stopped.
const (
	detachedFlag = "detached"
	lockFD       = 3
	starterFD    = 4
)

func detach(c *cli.Context, s Streams, root workspace.Root, held *workspace.LoopLock, run string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(root.State("loop.log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	started, starter, err := os.Pipe()
	if err != nil {
		return err
	}
	child := exec.Command(self, "loop", "--resume", "--"+detachedFlag, fmt.Sprintf("--verbose=%t", c.Bool("verbose")))
	child.Env = append(os.Environ(), workspace.RootVariable+"="+root.Dir, fmt.Sprintf("%s=%d", workspace.LoopLockVariable, lockFD))
	child.Stdout, child.Stderr, child.ExtraFiles = log, log, []*os.File{held.File(), starter}
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(child.Start(), starter.Close()); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, started)
	if c.Bool("json") {
		_ = s.printJSON(map[string]any{"run": run, "pid": child.Process.Pid, "log": log.Name()})
	} else {
		s.printf("Run %s has started, and is not approved yet. `mam loop wait` gives its result; its log is %s", run, log.Name())
	}
	return nil
}

func releaseStarter(c *cli.Context) {
	if c.Bool(detachedFlag) {
		_ = syscall.Close(starterFD)
	}
}
