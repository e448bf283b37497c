package rig

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Command is a program to run in the world, by default in the repository.
type Command struct {
	// Cmd may be adjusted before Run or Start. Streams that are set get a copy of the output.
	Cmd   *exec.Cmd
	world *World
}

// Command looks a bare name up in the world's PATH.
func (w *World) Command(program string, args ...string) *Command {
	if !strings.Contains(program, "/") {
		program = filepath.Join(w.Bin, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Repo, w.Env(), 5*time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal that the tests run in
	return &Command{cmd, w}
}

// Mam is the built binary.
func (w *World) Mam(args ...string) *Command { return w.Command(w.Programs.Mam, args...) }

// Wrapper is an installed skill's script, by its file name: "run_loop.sh", "multi-agent-mux-delegate-job".
func (w *World) Wrapper(name string, args ...string) *Command {
	w.T.Helper()
	for _, folder := range []string{".agents/skills/*/scripts/", ".agents/skills/*/"} {
		if found, _ := fs.Glob(os.DirFS(w.Repo), folder+name); len(found) > 0 {
			return w.Command(w.Path(found[0]), args...)
		}
	}
	w.T.Fatalf("no installed skill has %s", name)
	return nil
}

// In sets the working folder.
func (c *Command) In(dir string) *Command {
	c.Cmd.Dir = c.world.Path(dir)
	return c
}

// With adds NAME=value entries to the environment.
func (c *Command) With(env ...string) *Command {
	c.Cmd.Env = append(c.Cmd.Env, env...)
	return c
}

// Input sets standard input.
func (c *Command) Input(text string) *Command {
	c.Cmd.Stdin = strings.NewReader(text)
	return c
}

// Run runs the command to its end.
func (c *Command) Run() Result {
	c.world.T.Helper()
	return c.Start().Wait()
}

// Start leaves the command running.
func (c *Command) Start() *Process {
	c.world.T.Helper()
	p := &Process{command: c, done: make(chan struct{})}
	p.stdout.copy, p.stderr.copy = c.Cmd.Stdout, c.Cmd.Stderr
	c.Cmd.Stdout, c.Cmd.Stderr = &p.stdout, &p.stderr
	started := time.Now()
	c.world.Must(c.Cmd.Start())
	p.PID = c.Cmd.Process.Pid
	go func() {
		_ = c.Cmd.Wait()
		p.took = time.Since(started)
		close(p.done)
	}()
	return p
}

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
