package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

const (
	markOption = "@mam-mark"
	// accepted is the first line of output from a pane that passed its check.
	accepted = "mam-accepted"
)

var (
	// wellFormed checks an ID and a mark, which come from the registry and go into commands that tmux parses.
	wellFormed = text.Pattern(`^%\d+ \w+$`)
	keyNames   = map[mux.Key]string{
		mux.Enter: "Enter", mux.Escape: "Escape", mux.CtrlC: "C-c", mux.CtrlD: "C-d", mux.CtrlU: "C-u",
	}
)

func (s server) Panes(ctx context.Context) ([]mux.Pane, error) {
	out, err := s.run(ctx, call{commands: [][]string{{"list-panes", "-a", "-F", "#{pane_id} #{" + markOption + "}"}}})
	var panes []mux.Pane
	for line := range strings.Lines(out) {
		id, mark, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		// A window that is linked into several sessions is listed in each.
		if pane := (mux.Pane{ID: id, Mark: mark}); !slices.Contains(panes, pane) {
			panes = append(panes, pane)
		}
	}
	return panes, err
}

func (s server) Read(ctx context.Context, pane mux.Pane) (mux.Screen, error) {
	out, err := s.guarded(ctx, pane, guard{commands: []string{
		// tmux's title for a program that set none is the host's name.
		"display-message -p -t PANE '#{?#{==:#{pane_title},#{host}},,#{pane_title}}'",
		// tmux 3.2 scrolls a dead pane by one line to say that it is dead.
		"if-shell -F -t PANE '#{pane_dead}' 'capture-pane -ep -S -1 -t PANE' 'capture-pane -ep -t PANE'",
	}})
	title, styled, _ := strings.Cut(out, "\n")
	return mux.Screen{Styled: styled, Title: title}, err
}

func (s server) Send(ctx context.Context, pane mux.Pane, words string, keys ...mux.Key) error {
	// A person may have scrolled back, tied the window's panes together or switched input off.
	send := guard{alive: true, paste: text.Printable(words), commands: []string{
		"copy-mode -q -t PANE", "set-option -p -t PANE synchronize-panes off", "select-pane -e -t PANE",
	}}
	if send.paste != "" {
		send.commands = append(send.commands, "paste-buffer -dp -b BUFFER -t PANE")
	}
	for _, key := range keys {
		name, known := keyNames[key]
		if !known {
			return fmt.Errorf("tmux has no name for the key %q", key)
		}
		send.commands = append(send.commands, "send-keys -t PANE "+name)
	}
	_, err := s.guarded(ctx, pane, send)
	return err
}

func (s server) Close(ctx context.Context, pane mux.Pane) error {
	_, err := s.guarded(ctx, pane, guard{commands: []string{"kill-pane -t PANE"}})
	if errors.Is(err, mux.ErrPaneGone) {
		return nil
	}
	return err
}

func (s server) AttachCommand(pane mux.Pane) []string {
	verb := "attach-session"
	if caller, _, inside := (Backend{}).Caller(); inside && caller.Socket == s.Socket {
		// tmux refuses to attach to a server from one of its own panes.
		verb = "switch-client"
	}
	return []string{"tmux", "-S", s.Socket, verb, "-t", pane.ID}
}

// guard is work on one pane. In its commands, PANE stands for the pane and BUFFER for a buffer that holds paste.
type guard struct {
	commands []string
	paste    string
	// alive keeps the commands from a dead pane: pasting into one crashes tmux 3.3.
	alive bool
}

// guarded checks the pane inside the server, in the same step as the work, so that nothing can come in between.
func (s server) guarded(ctx context.Context, pane mux.Pane, g guard) (string, error) {
	gone := fmt.Errorf("%w (%s on tmux server %s)", mux.ErrPaneGone, text.Line(pane.ID, 20), s.Name)
	if !wellFormed().MatchString(pane.ID + " " + pane.Mark) {
		return "", gone
	}
	out, err := s.run(ctx, g.call(pane))
	if errors.Is(err, mux.ErrNoServer) {
		return "", fmt.Errorf("%w: %w", gone, err)
	} else if err != nil {
		return "", err
	}
	_, out, found := strings.Cut(out, accepted+"\n")
	if !found {
		return "", gone
	}
	return out, nil
}

func (g guard) call(pane mux.Pane) call {
	found, wanted := "#{pane_id} #{"+markOption+"}", pane.ID+" "+pane.Mark
	if g.alive {
		found, wanted = found+" #{pane_dead}", wanted+" 0"
	}
	buffer := "mam-" + rand.Text()
	work := strings.NewReplacer("PANE", pane.ID, "BUFFER", buffer).Replace(strings.Join(g.commands, " ; "))
	check := []string{
		"if-shell", "-F", "-t", pane.ID, "#{==:" + found + "," + wanted + "}",
		"display-message -p " + accepted + " ; " + work,
	}
	if g.paste == "" {
		return call{commands: [][]string{check}}
	}
	// The last argument of if-shell runs when the check fails, and drops the buffer that was not pasted.
	check = append(check, "delete-buffer -b "+buffer)
	return call{input: g.paste, commands: [][]string{{"load-buffer", "-b", buffer, "-"}, check}}
}
