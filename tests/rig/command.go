package rig

import (
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Under nohup or in the background, the tests would pass ignored signals on to every command. A handler is not passed
// on.
func init() {
	for _, inherited := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(inherited) {
			signal.Notify(make(chan os.Signal, 1), inherited)
		}
	}
}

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
