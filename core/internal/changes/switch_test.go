//go:build slow

package changes_test

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestNothingIsCommittedOnABranchThatIsSwitchedToAtTheLastMoment(t *testing.T) {
	t.Parallel()
	p := newProject(t, withLong).ignoreState()
	repo, work := p.worked("echo 1 >n; git add n; git commit -qm 1")
	// This hook runs when the creator's commit is taken off the branch, which is after the first look at the branch.
	p.sh(`printf '%s\n' '#!/bin/sh' '[ "$1" = committed ] || exit 0' 'rm "$0"; git switch -qc other' \
		>.git/hooks/reference-transaction; chmod +x .git/hooks/reference-transaction`)
	_, err := p.commit(repo, work)
	assert.ErrorContains(t, err, "began on main")
	assert.Equal(t, p.sh("git branch --show-current; git log --all --grep=MAM-Run"), "other\n")

	p.sh("git switch -q main")
	commit, err := p.commit(repo, work)
	assert.NilError(t, err)
	assert.Equal(t, commit+"\n", p.sh("git rev-parse main"))
}
