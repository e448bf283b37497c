package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/verify"
)

// How much of a failure's output goes into the creator's brief, and into the cause of a run that ends on it.
const (
	briefOutputBytes = 16 << 10
	causeOutputLines = 20
)

func (r *Runner) verify(ctx context.Context, state loop.State, effect loop.Verify) (loop.Event, error) {
	name, log := "verify", r.Store.File(state.Run, runstore.VerifyLog)
	if effect.Final {
		name, log = "final verify", r.Store.File(state.Run, runstore.FinalLog)
	}
	// Earlier jobs have links to the old log, so it is replaced and not overwritten.
	if err := os.RemoveAll(log); err != nil {
		return nil, err
	}
	r.User.Notef("%s started: %s", name, effect.Command)
	limit := cmp.Or(state.Options.VerifyTimeout, state.Options.Timeout)
	result, err := verify.Run(ctx, effect.Command, state.Options.Folder(), log, limit)
	if err != nil {
		return nil, err
	}
	if result.Passed {
		r.User.Notef("%s passed", name)
		return loop.Verified{Passed: true}, os.Chmod(log, 0o400)
	}
	r.User.Notef("%s failed: %s", name, result.Cause)
	output, err := endOfLog(log)
	lines := strings.Split(strings.TrimSpace(output), "\n")
	lastLines := strings.Join(lines[max(0, len(lines)-causeOutputLines):], "\n")
	verified := loop.Verified{NotStarted: result.NotStarted, Cause: result.Cause, Output: lastLines}
	return verified, errors.Join(err, os.Chmod(log, 0o400))
}

// verifyLog is the log that the jobs of the current step are shown.
func (r *Runner) verifyLog(state loop.State) string {
	if state.Step == loop.StepRepair && state.FinalFailed {
		return r.Store.File(state.Run, runstore.FinalLog)
	}
	return r.Store.File(state.Run, runstore.VerifyLog)
}

func endOfLog(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, _ = file.Seek(-briefOutputBytes, io.SeekEnd) // In a shorter file this fails, and stays at the start.
	end, err := io.ReadAll(io.LimitReader(file, briefOutputBytes))
	return strings.ToValidUTF8(string(end), ""), err
}
