package herdr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

func (s server) Panes(ctx context.Context) ([]mux.Pane, error) {
	found, err := s.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	panes := make([]mux.Pane, len(found.Panes))
	for i, info := range found.Panes {
		panes[i] = info.pane()
	}
	return panes, nil
}

// find checks the pane's Mark. The ID in its answer is the one to use: a pane that a person moved has a new one.
func (s server) find(ctx context.Context, pane mux.Pane) (paneInfo, error) {
	reply, err := s.call(ctx, "pane.get", params{"pane_id": pane.ID})
	if err == nil && reply.Pane.TerminalID != pane.Mark || errors.Is(err, mux.ErrPaneGone) {
		return paneInfo{}, s.gone(pane)
	}
	return reply.Pane, err
}

// findLive is find for a pane whose program has not exited.
func (s server) findLive(ctx context.Context, pane mux.Pane) (paneInfo, error) {
	info, err := s.find(ctx, pane)
	if err == nil && info.Title == exitedTitle {
		return info, s.gone(pane)
	}
	return info, err
}

func (s server) gone(pane mux.Pane) error {
	return fmt.Errorf("pane %s of herdr server %s: %w", pane.ID, s.at.Name, mux.ErrPaneGone)
}

// Read asks for the last screenful of rows, because the source "visible" follows a person's scrolling.
// It asks for styles, because only then does herdr never scroll the agent to get the rows.
func (s server) Read(ctx context.Context, pane mux.Pane) (mux.Screen, error) {
	info, err := s.find(ctx, pane)
	if err != nil {
		return mux.Screen{}, err
	}
	what := params{"pane_id": info.ID, "source": "visible", "format": "ansi", "strip_ansi": false}
	if info.Scroll.Rows > 0 {
		what["source"], what["lines"] = "recent", info.Scroll.Rows
	}
	reply, err := s.call(ctx, "pane.read", what)
	return mux.Screen{Styled: strings.ReplaceAll(reply.Read.Text, "\r\n", "\n"), Title: info.Title}, err
}

// Send filters the text, because herdr does not: an escape sequence in it could end the paste early.
func (s server) Send(ctx context.Context, pane mux.Pane, pasted string, keys ...mux.Key) error {
	info, err := s.findLive(ctx, pane)
	if err != nil {
		return err
	}
	_, err = s.call(ctx, "pane.send_input",
		params{"pane_id": info.ID, "text": text.Printable(pasted), "keys": append([]mux.Key{}, keys...)})
	return err
}

func (s server) Close(ctx context.Context, pane mux.Pane) error {
	info, err := s.find(ctx, pane)
	if err == nil {
		_, err = s.call(ctx, "pane.close", params{"pane_id": info.ID})
	}
	if refused(err, "confirmation_required") {
		// Closing the last pane would close this workspace, and the user's worktree workspaces with it.
		// A new tab with a shell keeps it open.
		if _, err = s.call(ctx, "tab.create", params{"workspace_id": info.WorkspaceID}); err == nil {
			_, err = s.call(ctx, "pane.close", params{"pane_id": info.ID})
		}
	}
	if errors.Is(err, mux.ErrPaneGone) || errors.Is(err, mux.ErrNoServer) {
		return nil
	}
	return err
}

// AttachCommand names the pane by its Mark, so it cannot show another pane. It also works from inside herdr.
func (s server) AttachCommand(pane mux.Pane) []string {
	return s.command(os.Getenv, "terminal", "attach", pane.Mark)
}
