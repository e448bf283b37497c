package app

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/workspace"
	"multi-agent-mux/skills"
)

// MAM_LOOP_PY=0 selects the shell loop. mam checks and begins its run like any other, and then becomes bash.

const shellLoopScript = "multi-agent-mux-loop/scripts/shell_loop.sh"

// RunShellLoop returns only if the run could not start. With asJSON the shell loop prints its result as JSON.
func (a *App) RunShellLoop(ctx context.Context, request RunRequest, asJSON bool) error {
	held, _, err := a.openShellRun(ctx, request, asJSON)
	if err != nil {
		return err
	}
	defer held.Release()
	return a.becomeShellLoop(ctx, held)
}

// DetachShellLoop begins a run, so that its caller hears of any refusal, and leaves the rest to a child.
func (a *App) DetachShellLoop(ctx context.Context, request RunRequest) (detached DetachedRun, err error) {
	held, run, err := a.openShellRun(ctx, request, false)
	if err != nil {
		return detached, err
	}
	detached.Run, detached.Next = run, "mam loop wait"
	log, logPath, err := a.runs().OpenOutput(run)
	if err == nil {
		defer log.Close()
		detached.Log = logPath
		detached.PID, _, err = a.startChild([]string{"shell-loop", "run"}, log, held.File())
	}
	if err != nil {
		held.Release()
	}
	return detached, err
}

// RunShellLoopAsChild is RunShellLoop for the child of DetachShellLoop. The script closes the starter's pipe.
func (a *App) RunShellLoopAsChild(ctx context.Context) error {
	if os.Getenv(workspace.LoopLockVariable) == "" {
		return fmt.Errorf("no run has been handed over; start one with `mam loop`")
	}
	held, err := a.Root.LoopLock().Take(ctx, workspace.HolderLoop)
	if err != nil {
		return err
	}
	defer held.Release()
	return a.becomeShellLoop(ctx, held)
}

func (a *App) openShellRun(
	ctx context.Context, request RunRequest, asJSON bool,
) (held *workspace.HeldTree, run string, err error) {
	if err := a.refuseBeyondShellLoop(request); err != nil {
		return nil, "", err
	}
	if held, err = a.Root.LoopLock().Take(ctx, workspace.HolderLoop); err != nil {
		return nil, "", err
	}
	run = delegation.NewID()
	if err := a.beginShellRun(ctx, run, request, asJSON); err != nil {
		held.Release()
		return nil, "", err
	}
	return held, run, nil
}

func (a *App) beginShellRun(ctx context.Context, run string, request RunRequest, asJSON bool) error {
	start, err := a.planRun(request)
	if err != nil {
		return err
	}
	if start.Options, err = runner.ExcludeOwnOutput(ctx, a.Root, start.Options); err != nil {
		return err
	}
	if err := a.Root.Freeze(skills.Files); err != nil {
		return err
	}
	for _, job := range a.runs().ShellJobs() { // A killed run has left them open.
		_, _ = a.Jobs.Cancel(ctx, job)
	}
	base, err := a.chooseShellBase(ctx, start.Options)
	if err != nil {
		return err
	}
	variables := shellVariables(start)
	variables["run"], variables["base"] = run, base
	variables["verbose"], variables["json"] = shellValue(&request.Verbose), shellValue(&asJSON)
	if err := a.runs().BeginShellRun(run, variables); err != nil {
		return err
	}
	a.noteUntrustedNotify()
	a.noteUnfinishedReset()
	a.noteShellLoopLimits()
	return a.runs().DropResult()
}

// becomeShellLoop keeps this process's pid and lock, so that signals and `mam loop stop` reach the script.
func (a *App) becomeShellLoop(ctx context.Context, held *workspace.HeldTree) error {
	bash, err := exec.LookPath("bash")
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	fd := held.File().Fd()
	if _, err := unix.FcntlInt(fd, unix.F_SETFD, 0); err != nil {
		return err
	}
	for name, value := range map[string]string{
		workspace.RootVariable: a.Root.Dir, workspace.LoopLockVariable: strconv.Itoa(int(fd)), "MAM_BIN": self,
	} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	defer os.Unsetenv(workspace.LoopLockVariable)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	script := filepath.Join(os.Getenv(workspace.FreezeVariable), shellLoopScript)
	return syscall.Exec(bash, []string{"bash", script}, os.Environ())
}
