//go:build slow

package changes_test

import (
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// kibibytes is the disk space that MAM's state takes, with what lies in git's folder.
func (p project) kibibytes() int {
	used, err := strconv.Atoi(strings.TrimSpace(p.sh("du -skc .mam .git/mam | tail -n 1 | cut -f 1")))
	assert.NilError(p, err)
	return used
}

func TestLongDiskUseFollowsTheChange(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+submodule+`big() { head -c 9000000 /dev/urandom >"$1"; }
		big data; big staged; git add staged; cd sub; big asset; git add asset; git commit -qm asset`)
	p.begin(false).turn("echo two >>a").approve()
	p.sh("echo grown >>data")
	r := p.begin(false).turn("echo two >>sub/c")
	assert.Equal(t, r.shown(), "sub/c: +two")
	assert.Assert(t, p.kibibytes() < 1000, p.kibibytes())

	// Once such a file is edited, reviewers get all of its new text.
	r.turn("seq -f 'line %090g' 100000 >data")
	shown := p.diff(r.repo, r.Base, r.Tree)
	assert.Assert(t, cmp.Contains(shown[:1000], "-[MAM has no copy"))
	assert.Assert(t, strings.Contains(shown, "0100000\n"))
}
