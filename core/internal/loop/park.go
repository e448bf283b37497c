package loop

import (
	"cmp"
	"slices"
	"syscall"

	"multi-agent-mux/core/internal/delegation"
)

// Edits says where a run's uncommitted edits are: in the working tree, on their way out of it, or on their way in.
type Edits struct {
	// LastTree is the last snapshot. It is empty while the creator may have changed the tree since.
	LastTree string `json:"last_tree,omitempty"`
	// Leaving is set while a parked run's edits may still be in the tree.
	Leaving bool `json:"leaving,omitempty"`
	// WasParked stays set, because git keeps the parked copy until the run is approved.
	WasParked bool `json:"was_parked,omitempty"`
	// Restore is the change that has yet to be brought into the tree.
	Restore Restore `json:"restore,omitzero"`
	// Restored is set from then until the next review, and Conflicts lists the files that the creator must resolve.
	Restored  bool     `json:"restored,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
	// ConflictsUntold keeps the tree from the reviewers until the creator has answered a job.
	ConflictsUntold bool `json:"conflicts_untold,omitempty"`
}

// Restore brings the change between two commits into the working tree. It ends with Restored.
type Restore struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Onto is the snapshot of the tree without that change.
	Onto string `json:"onto"`
}

func (Restore) effect() {}

// Restoring reports whether the change has yet to reach the tree.
func (e Edits) Restoring() bool { return e.Restore != Restore{} }

// Restored is the end of Restore.
type Restored struct{ Conflicts []string }

// Left is the tree as a run leaves it when it ends in the middle of the creator's work.
type Left struct{ Base, Tree, Head string }

// Parked says that the run's edits are safe in git. With Done they have left the tree too.
type Parked struct{ Done bool }

// Unparked gives a parked run a new start in the tree as it is now. Resumed follows it.
type Unparked struct {
	Base, Head, Branch string
	Restore            Restore
}

func (e Left) apply(s *State) {
	s.NextBase, s.Head = e.Base, e.Head
	s.noteLastTree(e.Tree)
}

func (s *State) noteLastTree(tree string) {
	if !slices.ContainsFunc(s.Jobs, func(job JobRecord) bool {
		return job.Agent == s.Options.Creator && job.Status == delegation.Running
	}) {
		s.LastTree = tree
	}
}

func (e Parked) apply(s *State) {
	s.Parked, s.WasParked, s.Leaving = true, true, !e.Done
	s.Pending, s.Snapshot, s.Verifying = map[string]PendingJob{}, nil, false
}

// Killed ends a run whose process has gone without a word.
func Killed() Stopped { return Stopped{Signal: int(syscall.SIGKILL), Cause: "the run was killed"} }

func (e Unparked) apply(s *State) {
	s.Parked, s.Branch, s.Restore = false, e.Branch, e.Restore
	s.BaseCommit, s.Head, s.NextBase, s.LastTree = e.Head, e.Head, e.Base, ""
}

func (e Restored) apply(s *State) {
	s.Restore, s.Restored, s.Recheck = Restore{}, true, true
	if len(e.Conflicts) == 0 {
		return
	}
	s.Conflicts, s.ConflictsUntold = e.Conflicts, true
	s.remark("The change conflicts with the branch in %s, which the creator is to resolve.",
		Seen{Differing: e.Conflicts}.differingFiles())
}

// owesFix reports whether a restored run has objections that the creator has yet to answer. They are as true of the
// change on its new base, so no round is spent on hearing them again.
func (s *State) owesFix() bool {
	return s.Restored && s.Step == StepDecide && len(s.ObjectingReviewers()) > 0
}

// WithoutHistory is a parked run as it can go on after its jobs and snapshots have been deleted.
func (s State) WithoutHistory() State {
	s.forgetReviews()
	s.Jobs, s.Tree, s.VerifiedTree, s.FinalTree, s.Changes, s.Leaving = nil, "", "", "", "", false
	if !slices.Contains([]Step{StepPlan, StepCritique, StepRefine, StepApprovePlan, StepImplement}, s.Step) {
		s.Step = StepVerify
	}
	return s
}

// Paused reports whether the run has stopped for a cause that would stop any other task too: a signal, a usage limit,
// a login, a dialog, a vendor's outage or a switched branch.
func (s State) Paused() bool {
	switch s.Outcome {
	case "", Interrupted:
		return true
	case NeedsPerson:
		return s.Question == "" && s.Step != StepApprovePlan && !s.OutOfTokens()
	}
	for _, pending := range s.Pending {
		if pending.Failure != nil && s.Job(pending.Job).Reason == delegation.ReasonAgentError {
			return true
		}
	}
	return false
}

// OutOfTokens reports whether the run has used up --max-tokens.
func (r Record) OutOfTokens() bool {
	used, _, _ := r.Tokens("")
	return r.Options.MaxTokens > 0 && used >= r.Options.MaxTokens
}

// EditBase is the tree without the run's uncommitted edits, as of the last look.
func (s State) EditBase() string { return cmp.Or(s.NextBase, s.BaseTree) }

// LastChange names the two snapshots between which the run's uncommitted edits lie. last is empty if it is not known.
func (s State) LastChange() (base, last string) {
	if s.LastTree == "" {
		return s.BaseTree, s.Tree
	}
	return s.EditBase(), s.LastTree
}
