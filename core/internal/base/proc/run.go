// Package proc runs subprocesses and identifies processes in a way that pid reuse cannot fool.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("%s: %s (%w)", c.Argv[0], strings.TrimSpace(stderr.String()), err)
}

// Supervise runs a user's command with both streams on output. Nothing of its process group outlives the call,
// nor this process: a guard kills the group as soon as its pipe from here closes, for whatever reason.
func (c Command) Supervise(ctx context.Context, limit time.Duration, output io.Writer) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was ended after %s", limit))
	defer cancel()
	guard := exec.Command("sh", "-c", "read -r _; kill -KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	leash, err := guard.StdinPipe()
	if err != nil {
		return err
	}
	if err := guard.Start(); err != nil {
		return err
	}
	defer func() {
		_ = leash.Close()
		_ = guard.Wait()
	}()
	cmd := c.build(ctx)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr.Pgid = guard.Process.Pid
	cmd.Cancel = func() error {
		Signal(Descendants(cmd.Process.Pid), syscall.SIGKILL) // reaches children that left the group
		return cmd.Process.Kill()
	}
	// Its exit code says nothing once the time is up: a shell may exit 0 because its child was killed.
	if err = cmd.Run(); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if errors.Is(err, exec.ErrWaitDelay) {
		return nil // it succeeded, and left a child that holds its output
	}
	return err
}

func (c Command) build(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = c.Dir, c.Env, c.Stdin
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 2 * time.Second
	return cmd
}
