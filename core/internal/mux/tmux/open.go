package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

// enter runs a program in a folder. Left to itself, tmux would hand a lone argument to the user's shell,
// and fall back to the home folder without a word.
const enter = `cd "$1" && shift && exec "$@"`

var (
	notForTarget = text.Pattern(`\W`)
	openedPane   = text.Pattern(`(?m)^opened (%\d+)$`)
)

func (s server) Open(ctx context.Context, spec mux.Spec) (mux.Pane, error) {
	if err := s.prepareSocketDir(); err != nil {
		return mux.Pane{}, err
	}
	for deadline := time.Now().Add(callTimeout); ; time.Sleep(10 * time.Millisecond) {
		mark := rand.Text()
		out, err := s.run(ctx, call{commands: openCommands(spec, mark), env: mux.ServerEnvironment(spec.ServerEnv)})
		// The only command after this output is the renaming, which fails harmlessly if the name is taken.
		if match := openedPane().FindStringSubmatch(out); match != nil {
			return mux.Pane{ID: match[1], Mark: mark}, nil
		}
		if err == nil {
			err = fmt.Errorf("tmux could not start a server at %s; make sure that its folder is writable", s.Socket)
		} else if !errors.Is(err, mux.ErrNoServer) {
			return mux.Pane{}, err
		}
		// A server that is exiting still takes calls, and drops them.
		if time.Now().After(deadline) {
			return mux.Pane{}, err
		}
	}
}

// openCommands addresses the session by a name that no other has, and only then gives it the agent's.
func openCommands(spec mux.Spec, mark string) [][]string {
	unique := notForTarget().ReplaceAllString(spec.Name, "_") + "-" + strings.ToLower(mark[:6])
	// Compiled here: a Unicode class would add a fifth of a millisecond to every start of mam.
	display := regexp.MustCompile(`[^\pL\pN_-]`).ReplaceAllString(spec.Name, "_")
	session := "=" + unique + ":"
	// The first pane is named, because a user's hook may have added windows and panes already.
	pane := session + "^.{top-left}"
	return [][]string{
		append([]string{
			"new-session", "-d", "-s", unique, "-n", display, "-x", "200", "-y", "50",
			"-c", strings.ReplaceAll(spec.Dir, "#", "##"), "--", "/bin/sh", "-c", enter, "mam", spec.Dir,
		}, spec.Argv...),
		{"set-option", "-t", session, "destroy-unattached", "off"},
		// Attaching would otherwise copy variables such as SSH_AUTH_SOCK to where every agent can read them.
		{"set-option", "-t", session, "update-environment", ""},
		// tmux 3.2 ignores the size above. Resizing fixes the size, so the window is then told to follow clients again.
		{"resize-window", "-t", pane, "-x", "200", "-y", "50"},
		{"set-option", "-wu", "-t", pane, "window-size"},
		{"set-option", "-p", "-t", pane, "remain-on-exit", "on"},
		{"set-option", "-pq", "-t", pane, "remain-on-exit-format", ""},
		{"set-option", "-p", "-t", pane, "synchronize-panes", "off"},
		{"set-option", "-p", "-t", pane, markOption, mark},
		{"display-message", "-p", "-t", pane, "opened #{pane_id}"},
		{"rename-session", "-t", session, "--", display},
	}
}

// prepareSocketDir does what tmux does for -L but not for -S: it makes the per-user folder, and refuses one
// in which somebody else could listen.
func (s server) prepareSocketDir() error {
	dir := filepath.Dir(s.Socket)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot make a folder for tmux's socket: %w; set TMUX_TMPDIR to a writable one", err)
	}
	if filepath.Base(dir) != fmt.Sprintf("tmux-%d", os.Getuid()) {
		return nil
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() || info.Mode().Perm()&0o007 != 0 {
		return fmt.Errorf("%s is not a folder private to you; run `chmod 700` on it, or set TMUX_TMPDIR", dir)
	}
	return nil
}
