package loop

import (
	"errors"
	"fmt"
	"reflect"
)

// Terms say what must be approved, and by whom. Only the user changes them, by resuming with other flags.
type Terms struct {
	BaseTree            string
	Verify, VerifyFinal string
	Exclude, Reviewers  []string
	// Focus has an entry for each reviewer, under its name in the team.
	Focus                   map[string]string
	RulesHash, GuidanceHash string
}

// Terms are those of the run as it stands.
func (r Record) Terms() Terms {
	options := r.Options
	terms := Terms{
		BaseTree: r.BaseTree, Verify: options.Verify, VerifyFinal: options.VerifyFinal,
		Exclude: options.Exclude, Reviewers: options.Reviewers,
		Focus: map[string]string{}, RulesHash: options.RulesHash, GuidanceHash: options.GuidanceHash,
	}
	for _, name := range options.Reviewers {
		terms.Focus[options.TeamName(name)] = options.Focus[name]
	}
	return terms
}

// Equal reports whether an approval under one set of terms does for the other. It knows the reviewers from
// Focus, since neither their order matters nor the names that they had in a run's own worktree.
func (t Terms) Equal(other Terms) bool {
	t.Reviewers, other.Reviewers = nil, nil
	return reflect.DeepEqual(t, other)
}

// Approval is the evidence that a run has gathered under its terms. It names trees by their hashes and no folder, so
// the caller chooses what to hold against it: a fresh snapshot, the index or a commit.
type Approval struct {
	Terms
	VerifiedTree, FinalTree string
	Verdicts                map[string]Verdict
}

// The ways in which an Approval can fail to cover a tree.
var (
	ErrNoReviewer  = errors.New("there is no reviewer")
	ErrNoVerdict   = errors.New("no verdict counts")
	ErrOtherTree   = errors.New("another tree was reviewed")
	ErrRejected    = errors.New("an objection stands")
	ErrEmptyChange = errors.New("the tree does not differ from the base")
	ErrNotVerified = errors.New("the verify command has not passed on the tree")
	ErrNotFinal    = errors.New("the final verify command has not passed on the tree")
)

// Covers returns nil if tree is approved: each reviewer passed it or lost the dispute over it, it differs from the
// base, and each verify command passed on it. Nothing else in MAM decides that.
func (a Approval) Covers(tree string) error {
	if len(a.Reviewers) == 0 {
		return ErrNoReviewer
	}
	for _, name := range a.Reviewers {
		switch verdict := a.Verdicts[name]; {
		case verdict.Tree == "":
			return fmt.Errorf("%w from %s", ErrNoVerdict, name)
		case verdict.Tree != tree:
			return fmt.Errorf("%w by %s", ErrOtherTree, name)
		case !verdict.Pass && !verdict.Withdrawn:
			return fmt.Errorf("%w from %s", ErrRejected, name)
		}
	}
	switch {
	case tree == a.BaseTree:
		return ErrEmptyChange
	case a.Verify != "" && a.VerifiedTree != tree:
		return ErrNotVerified
	case a.VerifyFinal != "" && a.FinalTree != tree:
		return ErrNotFinal
	}
	return nil
}

// Approval is what the run vouches for. Its verdicts count only once the run has ended on them, because until then
// a withdrawn objection may be about an edit that the creator has since undone. They count while the run
// commits too, so that a commit hook can ask for them.
func (r Record) Approval() Approval {
	approval := r.evidence()
	if r.Outcome != Approved && (r.Step != StepCommit || r.Outcome != "") {
		approval.Verdicts = nil
	}
	return approval
}

func (r Record) evidence() Approval {
	return Approval{Terms: r.Terms(), VerifiedTree: r.VerifiedTree, FinalTree: r.FinalTree, Verdicts: r.ReviewStatus}
}
