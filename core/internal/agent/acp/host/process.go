package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/version"
)

const (
	// startPatience bounds each request of a start. To open a conversation, a CLI may first start its tools.
	startPatience = 25 * time.Second
	openPatience  = 60 * time.Second
	// exitPatience is the time that a CLI gets to save its conversation once its input is closed.
	exitPatience = 2 * time.Second
)

// process is a running CLI and the connection to it.
type process struct {
	conn   *sdk.Connection
	cmd    *exec.Cmd
	input  io.Closer
	exited chan struct{}
}

// startProcess starts a CLI in a session of its own, so that it can neither read nor draw on the pane's terminal.
func startProcess(argv []string, dir string, env []string, log io.Writer, l listener) (*process, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// The pipe of cmd.StdoutPipe would be closed at the exit, before the CLI's last messages are read.
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer outputEnd.Close()
	cmd.Stdout = outputEnd
	ended := proc.Log(cmd)
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, output.Close())
	}

	messages, messagesEnd := io.Pipe()
	unhandled := make(chan struct{}, 1)
	p := &process{cmd: cmd, input: input, exited: make(chan struct{})}
	p.conn = sdk.NewConnection(handler(l, unhandled), input, messages)
	p.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		defer debug.ExitOnPanic()
		defer output.Close()
		defer messagesEnd.Close()
		passMessages(output, messagesEnd, unhandled, l)
	}()
	go func() {
		ended(cmd.Wait())
		// A child that outlives the CLI may hold its output open.
		_ = output.SetReadDeadline(time.Now().Add(time.Second))
		close(p.exited)
	}()
	return p, nil
}

// handler answers the two methods that every client must have. The host offers no files and no terminals.
func handler(l listener, unhandled <-chan struct{}) sdk.MethodHandler {
	return func(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
		switch method {
		case sdk.ClientMethodSessionUpdate:
			// An update that the library cannot read is of a later version of the protocol, and is left out.
			var notification sdk.SessionNotification
			if json.Unmarshal(params, &notification) == nil {
				l.update(notification)
			}
			select {
			case <-unhandled:
			default:
			}
			return nil, nil
		case sdk.ClientMethodSessionRequestPermission:
			var request sdk.RequestPermissionRequest
			if err := json.Unmarshal(params, &request); err != nil {
				return nil, sdk.NewInvalidParams(err.Error())
			}
			return sdk.RequestPermissionResponse{Outcome: l.permit(request)}, nil
		}
		return nil, sdk.NewMethodNotFound(method)
	}
}

// ask sends a request that the CLI must answer within patience.
func ask[T any](ctx context.Context, p *process, patience time.Duration, method string, params any) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := sdk.SendRequest[T](p.conn, ctx, method, params)
	switch {
	case err == nil:
		return reply, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return reply, fmt.Errorf("it did not answer the ACP request %s within %s", method, patience)
	// The library hands on a failed write as text, and it can fail before the CLI's exit has been seen.
	case p.gone(), strings.Contains(err.Error(), syscall.EPIPE.Error()):
		how := p.stop()
		// What the CLI printed last may say why it ended.
		select {
		case <-p.conn.Done():
		case <-ctx.Done():
		}
		return reply, fmt.Errorf("it ended (%s) before it answered the ACP request %s", how, method)
	}
	return reply, fmt.Errorf("it refused the ACP request %s: %w", method, described(err))
}

// initialize agrees on version 1 of the protocol, in which the reply to a prompt ends the turn.
func (p *process) initialize(ctx context.Context) (sdk.AgentCapabilities, error) {
	reply, err := ask[sdk.InitializeResponse](ctx, p, startPatience, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: 1, ClientInfo: &sdk.Implementation{Name: "multi-agent-mux", Version: version.Number},
	})
	if err == nil && reply.ProtocolVersion != 1 {
		err = fmt.Errorf("it speaks version %d of ACP, and MAM speaks version 1", reply.ProtocolVersion)
	}
	return reply.AgentCapabilities, err
}

// gone reports whether the CLI has closed its output or has exited.
func (p *process) gone() bool {
	select {
	case <-p.conn.Done():
		return true
	case <-p.exited:
		return true
	default:
		return false
	}
}

// stop ends the CLI and its process group, and says how it exited. It may be called again.
func (p *process) stop() string {
	if err := p.input.Close(); !errors.Is(err, os.ErrClosed) {
		select {
		case <-p.exited:
		case <-time.After(exitPatience):
		}
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
	}
	<-p.exited
	return p.cmd.ProcessState.String()
}
