package proc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// ErrTimeUp means that Supervise ended a command at its time limit.
var ErrTimeUp = errors.New("it was ended")

// guardName is the name under which this program starts a copy of itself to clean up after a command.
const guardName = "mam-guard"

// The guard is recognised here, and not in main, so that it works in every program that calls Supervise.
func init() {
	if len(os.Args) == 2 && os.Args[0] == guardName {
		guard(os.Stdin, os.Args[1])
		syscall.Exit(0)
	}
}

// Supervise runs a user's command without a terminal, with both of its streams on output. Nothing of its process
// group outlives the call, even if this process is killed. Time that this process spends suspended does not count
// towards the limit.
func (c Command) Supervise(ctx context.Context, limit time.Duration, output io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Children inherit the mark, which is how the guard finds those that have left the process group.
	mark := "MAM_COMMAND_" + rand.Text() + "=1"
	toGuard, release, err := startGuard(mark)
	if err != nil {
		return err
	}
	defer release()

	cmd := c.build(ctx)
	if c.EndDaemons {
		cmd.Env = append(cmd.Environ(), mark)
	}
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		Signal(Descendants(cmd.Process.Pid), syscall.SIGKILL)
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	ended := Log(cmd)
	if err := cmd.Start(); err != nil {
		ended(err)
		return errors.Join(context.Cause(ctx), err)
	}
	_, _ = fmt.Fprintln(toGuard, cmd.Process.Pid)
	go cancelAfter(ctx, limit, cancel)

	err = cmd.Wait()
	ended(err)
	switch {
	case ctx.Err() != nil:
		// The exit code says nothing now, because a shell may exit 0 when its child is killed.
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay):
		return nil // The command succeeded, and left a child that holds its output open.
	}
	return err
}

// cancelAfter counts ticks instead of setting a deadline, because a suspended process misses its ticks. A deadline
// would fire on waking, before the command's result is read.
func cancelAfter(ctx context.Context, limit time.Duration, cancel context.CancelCauseFunc) {
	tick := max(time.Millisecond, min(time.Second, limit/20))
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for left := limit; left > 0; left -= tick {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
	cancel(fmt.Errorf("%w after %s", ErrTimeUp, limit))
}

// startGuard returns the pipe to a new guard, and a function that closes it and waits until the guard has cleaned up.
func startGuard(mark string) (io.Writer, func(), error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{guardName, mark}, Dir: "/"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	release := func() {
		_ = pipe.Close()
		_ = cmd.Wait()
	}
	Log(cmd)
	return pipe, release, cmd.Start()
}

// guard reads a process group's ID and waits for the pipe to close, which also happens when its writer is killed.
// It then kills that group and every process that carries the mark.
func guard(pipe io.Reader, mark string) {
	var group int
	_, _ = fmt.Fscanln(pipe, &group)
	_, _ = io.Copy(io.Discard, pipe)
	if group > 1 {
		Signal(Descendants(group), syscall.SIGKILL)
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	// A process may start another between the search and the signal, so the search is repeated.
	for range 10 {
		marked := Marked(mark)
		if len(marked) == 0 {
			return
		}
		Signal(marked, syscall.SIGKILL)
		AwaitExit(marked, time.Second)
	}
}
