package loop

import (
	"errors"
	"fmt"
	"strings"

	"multi-agent-mux/core/internal/delegation"
)

var (
	errFalseCommit = errors.New("the branch and the run disagree")
	errConflict    = errors.New("a conflict went to review without the creator")
)

// branch is git's part of a history: the commits, and the edits that are parked.
type branch struct {
	// base is the tree of the last step's commit.
	base string
	// made is the tree of this step's commit, which the run may not have heard of yet.
	made string
	// commits counts the steps that have one.
	commits int
	// parked is the tree that waits to come back. conflict is set from then until the creator has had a job.
	parked   string
	conflict bool
	// stepsDone is how far the run had got when the world last looked.
	stepsDone int
	// earlier holds the jobs of those steps.
	earlier []*playedJob
}

const twoSteps = "1. The first.\n2. The second.\n"

// commit plays CommitApproved, which finds its own commit, and makes none of a tree that has changed.
func (w *world) commit(effect Commit) error {
	switch {
	case w.made == effect.Tree:
		committed := Committed{Commit: "commit of " + w.made, Base: w.made}
		if w.state.Steps.Remain() {
			w.base, w.made = w.made, ""
			w.commits++
		}
		w.tell(committed)
	case w.tree != effect.Tree:
		w.tell(Committed{})
	case w.rarely(6): // A hook changes a file.
		w.disturbances++
		w.edit()
	case w.rarely(10):
		w.tell(Aborted{Failure{Failed, "a hook refuses"}})
	default:
		w.made = w.tree
		return w.judgeApproval(w.tree)
	}
	return nil
}

// followSteps starts the oracle's books anew with each step, so that no verdict on one step counts for another.
func (w *world) followSteps() {
	if w.state.Steps.Done != w.stepsDone {
		w.stepsDone, w.earlier, w.jobs = w.state.Steps.Done, append(w.earlier, w.jobs...), nil
	}
}

// judgeCommitted wants an approved run to name the commit of the tree that the reviewers last judged.
func (w *world) judgeCommitted() error {
	last := w.made
	if last == "" && w.commits > 0 {
		last = w.base
	}
	if w.state.Commit != "commit of "+last || last != w.state.Tree || w.state.Steps.Remain() {
		return fmt.Errorf("%w: %q, and the branch has %s", errFalseCommit, w.state.Commit, last)
	}
	return w.judgeApproval(last)
}

// parkAndReturn plays `mam undo`, other work on the branch, and the start of `mam loop --resume RUN`.
func (w *world) parkAndReturn() {
	w.disturbances++
	if w.state.Outcome == "" {
		w.tell(Killed())
	}
	for _, job := range w.state.Jobs {
		if job.Status == delegation.Running {
			_ = w.perform(Cancel{job.ID})
		}
	}
	if !w.state.Restoring() {
		w.parked = w.tree
	}
	w.tree = w.base
	w.tell(Parked{Done: true})
	w.tell(Unparked{Base: w.base, Restore: Restore{From: "before", To: "after", Onto: w.base}})
}

func (w *world) restore() {
	var conflicts []string
	if w.tree = w.parked; w.rarely(2) { // The branch has moved.
		w.edits++
		w.tree, conflicts = fmt.Sprint(w.edits, " merged"), oneOf(w, nil, []string{"a.go"})
	}
	w.conflict = w.conflict || conflicts != nil
	w.tell(Restored{conflicts})
}

func (w *world) judgeConflict(sent *playedJob) error {
	if w.conflict && sent.Kind == delegation.Review && sent.shown == w.tree && strings.HasSuffix(w.tree, "merged") {
		return errConflict
	}
	w.conflict = w.conflict && sent.Session != "maker"
	return nil
}
