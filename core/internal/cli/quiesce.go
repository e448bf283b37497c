package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// These checks run under update admission, so what they find idle stays idle.

// checkNoWork mends drift, refuses while a loop, a reset or a job is under way, and returns the agents that run.
func checkNoWork(ctx context.Context, s Streams, root workspace.Root) ([]registry.Row, error) {
	if holder, held := root.LoopHolder(); held {
		return nil, holder.Refusal()
	}
	desk, err := s.openDesk(root)
	if err != nil {
		return nil, err
	}
	if _, err := mendDrift(ctx, desk, false); err != nil {
		return nil, err
	}
	if open, err := desk.OpenJobs(ctx); err != nil {
		return nil, err
	} else if len(open) > 0 {
		return nil, open[0].Refusal()
	}
	team, err := registry.Load(root)
	if err != nil {
		return nil, err
	}
	return team.Running(), nil
}

// checkIdle is checkNoWork for an update, which running agents stop too unless it may restart them.
func checkIdle(ctx context.Context, s Streams, root workspace.Root, restart bool) ([]registry.Row, error) {
	running, err := checkNoWork(ctx, s, root)
	if err != nil || len(running) == 0 {
		return nil, err
	}
	if !restart {
		return nil, refuseRunning(running, "add --restart to stop and resume them, or stop them with `mam down`")
	}
	lineage := proc.Lineage(os.Getpid())
	for _, row := range running {
		if slices.Contains(lineage, row.Process()) {
			return nil, fault.Refused.Errorf("--restart would stop %s, which runs this command; run it outside the team's panes", row.Name)
		}
	}
	return running, nil
}

func checkUnused(ctx context.Context, s Streams, root workspace.Root) error {
	running, err := checkNoWork(ctx, s, root)
	if err == nil && len(running) > 0 {
		return refuseRunning(running, "stop them with `mam down`")
	}
	return err
}

func refuseRunning(running []registry.Row, remedy string) error {
	var names []string
	for _, row := range running {
		names = append(names, row.Name)
	}
	return fault.Refused.Errorf("agents are running (%s); %s", strings.Join(names, ", "), remedy)
}

// quiesce returns the agents that it stopped, also with an error.
func quiesce(ctx context.Context, s Streams, root workspace.Root, restart bool) (stopped []string, err error) {
	running, err := checkIdle(ctx, s, root, restart)
	for i := 0; err == nil && i < len(running); i++ {
		// A stop that has begun is finished, so that a signal leaves the agent resumable.
		if err = runInstalled(context.WithoutCancel(ctx), s, root, "stop", "--session", running[i].Name, "--reason", "update"); err == nil {
			stopped, err = append(stopped, running[i].Name), context.Cause(ctx)
		}
	}
	return stopped, err
}

func resumeStopped(ctx context.Context, s Streams, root workspace.Root, names []string) error {
	var failures []error
	for _, name := range names {
		failures = append(failures, runInstalled(ctx, s, root, "resume", "--session", name))
	}
	return errors.Join(failures...)
}

// runInstalled leaves an agent to the version that is installed now: the one that launched it, or that its hooks will call.
func runInstalled(ctx context.Context, s Streams, root workspace.Root, args ...string) error {
	binary, err := root.Binary()
	if err != nil {
		return err
	}
	cmd := s.foreground(ctx, append([]string{binary}, args...)...)
	cmd.Env = append(os.Environ(), workspace.RootVariable+"="+root.Dir)
	if err = cmd.Run(); err == nil {
		return nil
	}
	kind := fault.Failed
	if cmd.ProcessState.ExitCode() == exitCodes[fault.NeedsPerson] {
		kind = fault.NeedsPerson
	}
	return kind.Errorf("`mam %s` failed (%v); mend the cause above and run it again", text.ShellCommand(args...), err)
}
