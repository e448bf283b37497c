package app

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/acp/host"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// BecomeAgent is what a new pane runs. It turns into the agent that the launcher at socket names.
func BecomeAgent(ctx context.Context, socket string) error { return session.BecomeAgent(ctx, socket) }

// HostACPAgent is what the pane of an agent that speaks the Agent Client Protocol turns into.
func HostACPAgent(ctx context.Context, stateDir string, out io.Writer) error {
	return host.Run(ctx, stateDir, os.Stdin, out)
}

// RecordHook stores what an agent CLI tells its hook.
func RecordHook(kindName, stateDir string, input io.Reader) error {
	kind, err := kinds.Named(kindName)
	if err != nil {
		return err
	}
	payload, err := io.ReadAll(io.LimitReader(input, 4*delegation.ReportLimit))
	if err != nil {
		return err
	}
	events := kind.Hook(payload)
	err = agent.Record(stateDir, events)
	for _, event := range events {
		kind.AfterHook(stateDir, event)
	}
	return err
}

// Attach turns this process into the multiplexer's client for an agent's pane. It returns only with an error.
// It reads no settings, so that a broken settings file keeps nobody from a pane.
func Attach(root workspace.Root, name string) error {
	found, err := (&session.Team{Root: root}).Agent(name)
	if err != nil {
		return err
	}
	if found.Status != registry.Running {
		return found.NotRunning()
	}
	argv := found.Server.AttachCommand(found.MuxPane())
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, argv, os.Environ())
}
