// Package proc runs subprocesses and identifies processes in a way that pid reuse cannot fool.
package proc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Command is a program run by argv, in a process group of its own that ends with the context.
type Command struct {
	Argv []string
	Dir  string
	// Env is the whole environment; nil inherits.
	Env   []string
	Stdin io.Reader
	// EndDaemons makes Supervise also end the children that have left the command's process group.
	EndDaemons bool
}

// Shell is a command line that a user wrote.
func Shell(line, dir string) Command {
	return Command{Argv: []string{"sh", "-c", line}, Dir: dir}
}

// Output returns standard output. The error quotes standard error.
func (c Command) Output(ctx context.Context) (string, error) {
	var stdout bytes.Buffer
	err := c.Stream(ctx, &stdout)
	return stdout.String(), err
}

// Stream is Output for results too large to hold.
func (c Command) Stream(ctx context.Context, stdout io.Writer) error {
	var stderr bytes.Buffer
	cmd := c.build(ctx)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	ended := Log(cmd)
	err := cmd.Run()
	ended(err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("%s: %s (%w)", c.Argv[0], strings.TrimSpace(stderr.String()), err)
}

func (c Command) build(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = c.Dir, c.Env, c.Stdin
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// Log writes to the debug log that a command starts, and returns a function that writes how it ended. The command's
// environment, input and output stay out of the log, since they may hold secrets.
func Log(cmd *exec.Cmd) (ended func(error)) {
	started := time.Now()
	slog.Debug("subprocess starts", "argv", cmd.Args, "dir", cmd.Dir)
	return func(err error) {
		slog.Debug("subprocess ended", "program", cmd.Args[0], "took", time.Since(started), "error", err)
	}
}
