package app

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/workspace"
)

// needsPersonExit is the code with which every version of mam says that an agent waits for a person.
const needsPersonExit = 7

// ExitStatus ends mam with a code whose cause has been printed already.
type ExitStatus int

func (e ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// foreground is a child that shares the terminal, where git may ask for a password. At the end of ctx it is asked
// to stop, and waited for.
func foreground(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// runChild runs a child that prints its own errors.
func runChild(cmd *exec.Cmd) error {
	err := cmd.Run()
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return err
	}
	if code := cmd.ProcessState.ExitCode(); code != 0 {
		return ExitStatus(code)
	}
	return nil
}

// runInstalled runs the mam that is installed now. An agent is best stopped by the version that launched it, and
// resumed by the version that its hooks will call.
func runInstalled(ctx context.Context, root workspace.Root, args ...string) error {
	binary, err := root.Binary()
	if err != nil {
		return err
	}
	if !root.HasOwnBinary() && workspace.HasUserBinary() {
		binary = workspace.UserBinary()
	}
	cmd := foreground(ctx, append([]string{binary}, args...)...)
	cmd.Env = append(os.Environ(), workspace.RootVariable+"="+root.Dir)
	if err = cmd.Run(); err == nil {
		return nil
	}
	kind := fault.Failed
	if cmd.ProcessState.ExitCode() == needsPersonExit {
		kind = fault.NeedsPerson
	}
	return kind.Errorf("`mam %s` failed (%v); mend the cause above and run it again", text.ShellCommand(args...), err)
}
