package herdr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

const startTimeout = 30 * time.Second

// lock lets one MAM process at a time, from any repository, start this server or add a workspace to it.
func (s server) lock(ctx context.Context) (*lock.Lock, error) {
	return lock.Acquire(ctx, s.besideSocket("mam.lock"), lock.Exclusive, 4*startTimeout)
}

func (s server) besideSocket(file string) string {
	return filepath.Join(filepath.Dir(s.at.Socket), file)
}

// ensureRunning starts the server if need be, and returns its snapshot. The caller holds the lock.
func (s server) ensureRunning(ctx context.Context, env []string) (snapshot, error) {
	found, err := s.snapshot(ctx)
	if !errors.Is(err, mux.ErrNoServer) {
		return found, err
	}
	exited, err := s.spawn(env)
	if err != nil {
		return found, err
	}
	deadline := time.After(startTimeout)
	for over := false; !over; {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-exited:
			// A person may have started the same server just now, so it is asked once more.
			over = true
		case <-deadline:
			over = true
		}
		if found, err = s.snapshot(ctx); !errors.Is(err, mux.ErrNoServer) {
			return found, err
		}
	}
	output, _ := text.ReadFile(s.besideSocket(startLog), text.MiB)
	return found, fmt.Errorf("herdr server %s did not start (%s); run `%s` to see why",
		s.at.Name, text.Line(output, 400), text.ShellCommand(s.command(os.Getenv, "server")...))
}

const startLog = "mam-start.log"

// spawn detaches the server, which herdr does not do by itself.
func (s server) spawn(env []string) (exited <-chan struct{}, err error) {
	if err := (Backend{}).Installed(); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(s.besideSocket(startLog), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	values := map[string]string{}
	env = slices.DeleteFunc(mux.ServerEnvironment(env), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
		return Backend{}.OwnsVariable(name)
	})
	argv := s.command(func(name string) string { return values[name] }, "server")
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = "/", env, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	ended := proc.Log(cmd)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start herdr server %s: %w", s.at.Name, err)
	}
	done := make(chan struct{})
	go func() {
		ended(cmd.Wait()) // The user is shown its log, which says more than its exit status.
		close(done)
	}()
	return done, nil
}

// command is a herdr command line for this server. --session overrides every variable, so it is used only
// where the name leads to this server's socket.
func (s server) command(getenv func(string) string, args ...string) []string {
	if standardSocket(s.at.Name, getenv) == s.at.Socket {
		return append([]string{executable, "--session", s.at.Name}, args...)
	}
	withSocket := []string{"env", "HERDR_SESSION=" + s.at.Name, "HERDR_SOCKET_PATH=" + s.at.Socket, executable}
	return append(withSocket, args...)
}
