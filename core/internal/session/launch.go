package session

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// recipe is a command that is ready to run: it has its whole environment, and the path of its program.
type recipe struct {
	agent.Command
	path, mam string
	resume    bool
}

// launch starts the agent in a new pane and puts its row in the registry as running. seen comes from makeWay.
func (t *Team) launch(ctx context.Context, a *Agent, resume bool, seen []mux.Trace) error {
	given, err := t.recipeFor(ctx, *a, resume)
	if err != nil {
		return err
	}
	launcher, err := t.openPane(ctx, a, given)
	if err != nil {
		return err
	}
	defer launcher.close()
	if err := launcher.order(given, a.Pane.Cwd); err != nil {
		return err
	}
	return a.closeLatecomers(ctx, seen)
}

func (t *Team) recipeFor(ctx context.Context, a Agent, resume bool) (recipe, error) {
	binary, err := t.Root.Binary()
	if err != nil {
		return recipe{}, err
	}
	env := t.agentEnv(a, binary)
	command, err := t.command(ctx, a, binary, env, resume)
	if err != nil {
		return recipe{}, err
	}
	path, err := a.findExecutable(command.Argv[0])
	if err != nil {
		return recipe{}, err
	}
	for _, warning := range command.Warnings {
		t.Notef("note: %s: %s", a.Name, warning)
	}
	command.Env = overlay(env, command.Env)
	return recipe{Command: command, path: path, mam: binary, resume: resume}, nil
}

// openPane returns with the agent's row written, and a launcher in its pane that waits for its orders.
func (t *Team) openPane(ctx context.Context, a *Agent, given recipe) (_ *handshake, err error) {
	launcher, err := listenForLauncher()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			launcher.close()
		}
	}()
	pane, err := a.Server.Open(context.WithoutCancel(ctx), mux.Spec{
		Name: a.Name, Label: a.Label, AgentKind: a.Agent, Dir: a.Pane.Cwd,
		Argv: []string{given.mam, "pane", launcher.socket()}, ServerEnv: portableEnv(),
	})
	if err != nil {
		return nil, err
	}
	a.Pane.ID, a.Pane.Mark = pane.ID, pane.Mark
	process, err := launcher.greet()
	if err != nil {
		return nil, err
	}
	if warning := launcher.shortfall(); warning != "" {
		t.Notef("warning: %s: %s", a.Name, warning)
	}
	a.Pane.PID, a.Pane.Start = process.PID, process.Start
	a.Status, a.StopReason = registry.Running, ""
	if !given.resume {
		a.ConversationID = given.ConversationID
	}
	return launcher, registry.Update(ctx, t.Root, func(rows *registry.Registry) error {
		rows.Put(a.Row)
		return t.Root.RefuseDuringReset() // under the registry's lock, so that no row slips in among a reset's targets
	})
}

func (t *Team) command(ctx context.Context, a Agent, binary string, env []string, resume bool) (agent.Command, error) {
	for _, dir := range []string{a.StateDir, t.Root.Jobs()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return agent.Command{}, err
		}
	}
	if err := agent.RemoveAll([]string{agent.SignalLog(a.StateDir), a.InstructionsFile()}); err != nil {
		return agent.Command{}, err
	}
	if a.Settings.Effort != "" && !a.Kind.TakesEffort {
		t.Notef("note: %s: %s has no setting for effort, so that is left out", a.Name, a.Agent)
	}
	launch := agent.Launch{
		Instance: a.Instance, Resume: resume, Env: env, Mam: binary, JobsDir: t.Root.Jobs(),
		HookCommand: []string{binary, "hook", a.Agent, a.StateDir}, Instructions: a.Instructions(binary),
	}
	// A CLI that is not installed would otherwise be reported as a sandbox that does not start.
	if err := t.CheckExecutable(a.Row); err != nil {
		return agent.Command{}, err
	}
	if err := t.prepareSandbox(ctx, a, &launch); err != nil {
		return agent.Command{}, err
	}
	return a.Kind.Launch(ctx, launch)
}

// CheckExecutable refuses a planned row whose CLI is not installed. It cannot judge a shell command line.
func (t *Team) CheckExecutable(row registry.Row) error {
	a, err := t.Bind(row)
	if err == nil && a.Kind.Executable != "" {
		_, err = a.findExecutable(a.Executable(a.Kind.Executable))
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
