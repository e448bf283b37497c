package rig

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Process is a started Command.
type Process struct {
	PID            int
	command        *Command
	stdout, stderr capture
	took           time.Duration
	done           chan struct{}
}

// Signal signals the process alone.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Cmd.Process.Signal(signal) }

// Running reports whether the process has not ended yet.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Output is both streams so far.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// Prints waits until the process has printed words, on either stream.
func (p *Process) Prints(words string) {
	w := p.command.world
	w.T.Helper()
	w.Until("the command prints "+words, func() bool { return !p.Running() || strings.Contains(p.Output(), words) })
	if !strings.Contains(p.Output(), words) {
		p.Wait().Says(words)
	}
}

// Reaches waits until a channel is closed, and is false if the process ends first.
func (p *Process) Reaches(moment <-chan struct{}) bool {
	select {
	case <-moment:
		return p.Running()
	case <-p.done:
	case <-time.After(Patience):
	}
	return false
}

// Outlasts wants the process to be running still after a while. It is for showing that something does not happen.
func (p *Process) Outlasts(while time.Duration) {
	p.command.world.T.Helper()
	select {
	case <-p.done:
		p.command.world.T.Fatalf("ended too early: %s", p.Wait())
	case <-time.After(while):
	}
}

// PeakMemory calls trigger, and returns the most resident bytes that the process was seen with until its end.
// The peak that wait(2) reports is no use: it starts from the parent's.
func (p *Process) PeakMemory(trigger func()) (peak uint64) {
	deadline := time.Now().Add(Patience)
	for ; p.Running() && time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if memory, err := (&process.Process{Pid: int32(p.PID)}).MemoryInfo(); err == nil {
			peak = max(peak, memory.RSS)
		}
		trigger()
		trigger = func() {}
	}
	return peak
}

// Wait waits for the end.
func (p *Process) Wait() Result {
	t, cmd := p.command.world.T, p.command.Cmd
	t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		t.Fatalf("%q still runs after %s:\n%s", cmd.Args, Patience, p.Output())
	}
	return Result{cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String(), p.took, cmd.Args, t}
}

type capture struct {
	mu   sync.Mutex
	kept bytes.Buffer
	copy io.Writer
}

func (c *capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.copy != nil {
		_, _ = c.copy.Write(data)
	}
	return c.kept.Write(data)
}

func (c *capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kept.String()
}
