package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// launch starts the agent in a new pane and puts its row in the registry as running. seen comes from makeWay.
func (t *Team) launch(ctx context.Context, a *Agent, resume bool, seen []mux.Trace) error {
	binary, err := t.Root.Binary()
	if err != nil {
		return err
	}
	env := t.agentEnv(*a, binary)
	command, err := t.command(ctx, *a, binary, env, resume)
	if err != nil {
		return err
	}
	path, err := a.findExecutable(command.Argv[0])
	if err != nil {
		return err
	}
	for _, warning := range command.Warnings {
		t.Notef("note: %s: %s", a.Name, warning)
	}
	launcher, err := listenForLauncher()
	if err != nil {
		return err
	}
	defer launcher.close()
	pane, err := a.Server.Open(context.WithoutCancel(ctx), mux.Spec{
		Name: a.Name, Label: a.Label, AgentKind: a.Agent, Dir: a.Pane.Cwd,
		Argv: []string{binary, "pane", launcher.socket()}, ServerEnv: portableEnv(),
	})
	if err != nil {
		return err
	}
	a.Pane.ID, a.Pane.Mark = pane.ID, pane.Mark
	process, err := launcher.greet()
	if err != nil {
		return err
	}
	a.Pane.PID, a.Pane.Start = process.PID, process.Start
	a.Status, a.StopReason = registry.Running, ""
	if !resume {
		a.ConversationID = command.ConversationID
	}
	err = registry.Update(ctx, t.Root, func(rows *registry.Registry) error {
		rows.Put(a.Row)
		return t.Root.RefuseDuringReset() // under the registry's lock, so that no row slips in among a reset's targets
	})
	if err != nil {
		return err
	}
	if err := launcher.order(path, command.Argv, overlay(env, command.Env), a.Pane.Cwd); err != nil {
		return err
	}
	return a.closeLatecomers(ctx, seen)
}

func (t *Team) command(ctx context.Context, a Agent, binary string, env []string, resume bool) (agent.Command, error) {
	for _, dir := range []string{a.StateDir, t.Root.Jobs()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return agent.Command{}, err
		}
	}
	if err := os.Remove(agent.SignalLog(a.StateDir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return agent.Command{}, err
	}
	return a.Kind.Launch(ctx, agent.Launch{
		Instance: a.Instance, Resume: resume, Env: env, Mam: binary, JobsDir: t.Root.Jobs(),
		HookCommand: []string{binary, "hook", a.Agent, a.StateDir},
	})
}

// CheckExecutable refuses a planned row whose CLI is not installed. It cannot judge a shell command line.
func (t *Team) CheckExecutable(row registry.Row) error {
	a, err := t.Bind(row)
	if err == nil && a.Kind.Traits().Executable != "" {
		_, err = a.findExecutable(a.Executable(a.Kind.Traits()))
	}
	return err
}

func (a Agent) findExecutable(name string) (string, error) {
	if strings.Contains(name, "/") {
		name = a.Abs(name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("cannot start %s: %w; install it, or name it with --command", a.Name, err)
	}
	return path, nil
}
