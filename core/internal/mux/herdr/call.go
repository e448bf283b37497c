package herdr

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

const (
	oldestProtocol = 20
	oldestVersion  = "0.8.2"
	// callTimeout is how long a server may take over a call that does not wait for anything.
	callTimeout = 10 * time.Second
)

type server struct{ at mux.Address }

var _ interface {
	mux.TurnWaiter
	mux.Restorer
} = server{}

type params map[string]any

// result has the fields of every reply that MAM reads. A reply fills only its own.
type result struct {
	release
	Snapshot    snapshot
	Pane        paneInfo
	RootPane    paneInfo `json:"root_pane"`
	Layout      struct{ Root paneInfo }
	Read        struct{ Text string }
	ProcessInfo struct {
		ShellPID int `json:"shell_pid"`
	} `json:"process_info"`
}

type release struct {
	Version  string
	Protocol int
}

type snapshot struct {
	release
	Panes      []paneInfo
	Workspaces []struct {
		ID    string `json:"workspace_id"`
		Label string
	}
}

type paneInfo struct {
	ID           string `json:"pane_id"`
	TerminalID   string `json:"terminal_id"`
	TabID        string `json:"tab_id"`
	WorkspaceID  string `json:"workspace_id"`
	Label        string
	Cwd          string
	Title        string `json:"terminal_title"`
	Tokens       map[string]string
	Agent        string
	AgentStatus  string                 `json:"agent_status"`
	AgentSession struct{ Value string } `json:"agent_session"`
	Scroll       struct {
		Rows int `json:"viewport_rows"`
	}
}

// pane prefers the ID that the pane was opened with. One that a person moved has a new ID, but answers to both.
func (p paneInfo) pane() mux.Pane {
	return mux.Pane{ID: cmp.Or(p.Tokens[openedAs], p.ID), Mark: p.TerminalID}
}

// refusal is an error reply.
type refusal struct{ Code, Message string }

func (r *refusal) Error() string { return text.Line(r.Message+" ("+r.Code+")", 400) }

func (r *refusal) Is(target error) bool {
	return target == mux.ErrPaneGone && r.Code == "pane_not_found"
}

func refused(err error, code string) bool {
	reply, found := errors.AsType[*refusal](err)
	return found && reply.Code == code
}

// call sends one request. Each has a connection of its own, which stays open both ways until the reply:
// herdr takes a half-close for a cancellation.
func (s server) call(ctx context.Context, method string, with params) (result, error) {
	// The line is ready before the dial, because herdr sleeps 100 ms if its first read finds nothing.
	request, err := json.Marshal(params{"id": "mam", "method": method, "params": with})
	if err != nil {
		return result{}, err
	}
	var reply struct {
		Result result
		Error  *refusal
	}
	limit := callTimeout
	if wait, waits := with["timeout_ms"].(int64); waits {
		limit += time.Duration(wait) * time.Millisecond
	}
	if err := s.exchange(ctx, append(request, '\n'), &reply, limit); err != nil {
		return result{}, s.explain(ctx, method, err)
	}
	if reply.Error != nil {
		return result{}, fmt.Errorf("herdr server %s refused %s: %w", s.at.Name, method, reply.Error)
	}
	return reply.Result, nil
}

func (s server) exchange(ctx context.Context, request []byte, reply any, limit time.Duration) error {
	conn, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(limit))
	if _, err := conn.Write(request); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	return json.NewDecoder(conn).Decode(reply)
}

func (s server) dial(ctx context.Context) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: callTimeout}).DialContext(ctx, "unix", s.at.Socket)
	// A server that was killed leaves its socket file behind.
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, mux.ErrNoServer
	}
	return conn, err
}

func (s server) explain(ctx context.Context, method string, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, mux.ErrNoServer) || !s.listens(ctx):
		return fmt.Errorf("herdr server %s: %w", s.at.Name, mux.ErrNoServer)
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = errors.New("it took too long")
	}
	return fmt.Errorf("herdr server %s at %s does not answer %s (%w); try again, or restart it",
		s.at.Name, s.at.Socket, method, err)
}

func (s server) listens(ctx context.Context) bool {
	conn, err := s.dial(ctx)
	if err == nil {
		_ = conn.Close()
	}
	return !errors.Is(err, mux.ErrNoServer)
}

// snapshot gives the panes, the workspaces and the server's version in one call. Unlike ping, it is
// answered only once the server has restored its saved layout.
func (s server) snapshot(ctx context.Context) (snapshot, error) {
	reply, err := s.call(ctx, "session.snapshot", params{})
	found := reply.Snapshot.release
	if refused(err, "invalid_request") {
		if pong, pingErr := s.call(ctx, "ping", params{}); pingErr == nil && pong.Protocol < oldestProtocol {
			found, err = pong.release, nil
		}
	}
	if err == nil && found.Protocol < oldestProtocol {
		err = fmt.Errorf("herdr server %s is too old: version %s speaks protocol %d, and MAM needs %d; "+
			"install herdr %s or later and restart the server",
			s.at.Name, text.Line(found.Version, 40), found.Protocol, oldestProtocol, oldestVersion)
	}
	return reply.Snapshot, err
}
