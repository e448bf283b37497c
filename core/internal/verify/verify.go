// Package verify runs a user's shell command the way a CI system runs a step.
package verify

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
)

// Result says how a command ended.
type Result struct {
	// NotStarted means that the command failed because a program in it could not be started.
	Passed, NotStarted bool
	// Cause is one line that says why the command did not pass.
	Cause string
}

// Run runs command in dir, and writes its output to logPath without colour codes and cut to LogLimit. Nothing that
// the command started outlives the call. The error is for a cancelled context or a log that cannot be written.
func Run(ctx context.Context, command, dir, logPath string, limit time.Duration) (Result, error) {
	step := Command(command, dir)
	step.EndDaemons = true
	return RunCommand(ctx, step, logPath, limit)
}

// Command returns a shell that runs a user's lines in dir, and fails as soon as a line or a pipeline stage fails.
func Command(lines, dir string) proc.Command {
	return proc.Command{Argv: []string{"bash", "-e", "-o", "pipefail", "-c", strict(lines), "mam"}, Dir: dir}
}

// RunCommand is Run for a Command. Unless the command says otherwise, the daemons that it starts keep running.
func RunCommand(ctx context.Context, step proc.Command, logPath string, limit time.Duration) (Result, error) {
	log, err := createLog(logPath)
	if err != nil {
		return Result{}, fmt.Errorf("cannot write the command's log: %w", err)
	}
	failure := step.Supervise(ctx, limit, log)
	result := judge(failure, log.lastLines())
	if !result.Passed {
		_, _ = fmt.Fprintf(log, "\nThe command failed: %s\n", result.Cause)
	}
	if err := log.Close(); err != nil {
		return Result{}, fmt.Errorf("cannot write the command's log: %w", err)
	}
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	return result, nil
}

// These are the exit codes with which a shell says that it could not start a program.
const (
	notExecutable = 126
	notFound      = 127
)

var (
	// ownComplaint finds a missing program whose exit code a later pipeline stage has replaced, or a syntax error.
	ownComplaint = text.Pattern(`(?m)^mam: (?:-c: )?(?:line \d+: )?(.*: command not found|syntax error.*)$`)
	// anyComplaint also reads the words of other shells, such as the one that npm starts.
	anyComplaint = text.Pattern(
		`(?mi)^(?:mam: (?:line \d+: )?)?(.*(?:not found|no such file|permission denied|is a directory).*)$`)
)

func judge(failure error, output string) Result {
	if failure == nil {
		return Result{Passed: true}
	}
	exit, exited := errors.AsType[*exec.ExitError](failure)
	if !exited {
		return Result{NotStarted: !errors.Is(failure, proc.ErrTimeUp), Cause: failure.Error()}
	}
	result, complaint := Result{Cause: failure.Error()}, ownComplaint()
	if exit.ExitCode() == notExecutable || exit.ExitCode() == notFound {
		result.NotStarted, complaint = true, anyComplaint()
	}
	if found := complaint.FindAllStringSubmatch(output, -1); found != nil {
		return Result{NotStarted: true, Cause: text.Line(found[len(found)-1][1], 300)}
	}
	return result
}
