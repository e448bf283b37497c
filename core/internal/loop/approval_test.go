package loop

import (
	"testing"

	"gotest.tools/v3/assert"
)

func approvedRecord() Record {
	return Record{
		Outcome: Approved, BaseTree: "base", Tree: "tree", VerifiedTree: "tree", FinalTree: "tree",
		Options:      Options{Reviewers: []string{"a", "b"}, Verify: "make", VerifyFinal: "make all"},
		ReviewStatus: map[string]Verdict{"a": {Pass: true, Tree: "tree"}, "b": {Withdrawn: true, Tree: "tree"}},
	}
}

func TestEachConditionOfAnApproval(t *testing.T) {
	assert.NilError(t, approvedRecord().Approval().Covers("tree"))
	assert.ErrorIs(t, approvedRecord().Approval().Covers("edited"), ErrOtherTree)
	assert.ErrorIs(t, approvedRecord().Approval().Covers(""), ErrOtherTree)
	for name, broken := range map[string]struct {
		want  error
		spoil func(*Record)
	}{
		"no reviewer":      {ErrNoReviewer, func(r *Record) { r.Options.Reviewers = nil }},
		"one was silent":   {ErrNoVerdict, func(r *Record) { delete(r.ReviewStatus, "b") }},
		"still going":      {ErrNoVerdict, func(r *Record) { r.Outcome = "" }},
		"one saw another":  {ErrOtherTree, func(r *Record) { r.ReviewStatus["a"] = Verdict{Pass: true, Tree: "old"} }},
		"one objects":      {ErrRejected, func(r *Record) { r.ReviewStatus["b"] = Verdict{Tree: "tree"} }},
		"nothing changed":  {ErrEmptyChange, func(r *Record) { r.BaseTree = "tree" }},
		"verified earlier": {ErrNotVerified, func(r *Record) { r.VerifiedTree = "old" }},
		"no final pass":    {ErrNotFinal, func(r *Record) { r.FinalTree = "old" }},
	} {
		record := approvedRecord()
		broken.spoil(&record)
		assert.ErrorIs(t, record.Approval().Covers("tree"), broken.want, name)
	}
}
