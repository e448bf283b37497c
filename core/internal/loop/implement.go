package loop

import (
	"context"
	"io"
	"os"
	"strings"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/delegation"
)

const (
	verifyLog = "verify.log"
	// verifyTail is how much of a failure's output goes into the brief. The log has the rest.
	verifyTail = 16 << 10
)

func (r *Runner) implement(ctx context.Context) error {
	return r.change(ctx, request{kind: delegation.Implement, template: "implement"})
}

// change has the creator work on the tree, which is then verified.
func (r *Runner) change(ctx context.Context, work request) error {
	work.agent = r.Options.Creator
	got, err := r.ask(ctx, work)
	if err != nil {
		return err
	}
	r.Answer = got.job
	return r.moveTo(StepVerify)
}

// verify takes the snapshot that the reviewers will judge, once the verify command has passed on that very tree.
func (r *Runner) verify(ctx context.Context) error {
	if !r.RoundOpen && r.Iteration >= r.Options.MaxLoop {
		return r.outOfRounds()
	}
	for runs := 0; ; runs++ {
		tree, err := r.changes.Snapshot(ctx)
		switch {
		case err != nil:
			return err
		case tree == r.BaseTree:
			_ = r.moveTo(StepImplement)
			return conclude(Stalled, "the diff is empty, and an empty diff is never approved; the creator's report says why it changed nothing")
		case r.Options.Verify == "" || tree == r.VerifiedTree:
			return r.openRound(ctx, tree)
		case runs == 2: // once may be a formatter; every time is an output file
			return r.treeChanged(ctx, r.Tree, tree, "the verify command keeps changing the tree")
		}
		r.Tree = tree
		if passed, err := r.runVerify(ctx); err != nil {
			return err
		} else if !passed {
			r.VerifyFailures++
			return r.moveTo(StepRepair)
		}
		r.VerifiedTree, r.VerifyFailures = tree, 0
	}
}

func (r *Runner) runVerify(ctx context.Context) (passed bool, err error) {
	r.VerifiedTree = "" // its log is about to be replaced
	if err := r.save(); err != nil {
		return false, err
	}
	log, err := os.Create(r.workFile(verifyLog))
	if err != nil {
		return false, err
	}
	defer log.Close()
	r.Progress.Notef("verify started: %s", r.Options.Verify)
	failure := proc.Shell(r.Options.Verify, r.Options.Dir).Supervise(ctx, r.Options.Timeout, log)
	if failure == nil {
		r.Progress.Notef("verify passed")
		return true, nil
	}
	r.Progress.Notef("verify failed: %v", failure)
	if _, err := io.WriteString(log, "\nverify failed: "+failure.Error()+"\n"); err != nil {
		return false, err
	}
	return false, context.Cause(ctx)
}

// repair gives the creator a failure of the verify command. No reviewer is asked until it passes.
func (r *Runner) repair(ctx context.Context) error {
	output, err := tail(r.workFile(verifyLog), verifyTail)
	if err != nil {
		return err
	}
	if r.VerifyFailures >= r.Options.MaxLoop {
		lines := strings.Split(strings.TrimSpace(output), "\n")
		return conclude(Rejected, "the verify command has not passed (failures in a row: %d). Its output ends:\n%s",
			r.VerifyFailures, strings.Join(lines[max(0, len(lines)-20):], "\n"))
	}
	return r.change(ctx, request{kind: delegation.Fix, template: "repair", facts: facts{Output: output}, attachments: []string{r.workFile(verifyLog)}})
}

func tail(path string, size int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, _ = file.Seek(-size, io.SeekEnd) // fails, and stays at the start, in a shorter file
	end, err := io.ReadAll(io.LimitReader(file, size))
	return string(end), err
}
