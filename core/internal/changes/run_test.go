//go:build slow

package changes_test

import (
	"regexp"
	"strings"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/changes"
)

const (
	// withRemote adds a longer file, and a second clone in ../other from which somebody else can push.
	withRemote = committed + `seq -f 'old %g' 9 >long; git add long; git commit -qm long
		git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q; git branch -qu origin/main
		git clone -q ../remote ../other
		`
	theyPush = `(cd ../other; echo theirs >t; { echo theirs; cat long; } >x; mv x long; git add .; git commit -qm t
		git push -q)
		`
	commitMine = "echo mine >c; git add c; git commit -qm mine c\n"
	rejected   = "echo rejected >>long\n"
)

// run is a run in a project, taken step by step as a runner would.
type run struct {
	project
	repo *changes.Repo
	changes.View
}

func (p project) begin(fresh bool) *run {
	p.Helper()
	r := &run{project: p, repo: p.open()}
	var err error
	r.View, err = r.repo.BeginRun(p.Context(), fresh, changes.CreatorWorking)
	assert.NilError(p, err)
	return r
}

func (p project) asAgent(script string) {
	p.Helper()
	p.sh("export " + changes.AgentVariable + "\n" + script)
}

func (r *run) look() *run {
	r.Helper()
	var err error
	r.View, err = r.repo.Look(r.Context(), r.Base, changes.CreatorIdle)
	assert.NilError(r, err)
	return r
}

func (r *run) turn(script string) *run {
	r.Helper()
	assert.NilError(r, r.repo.BeginTurn(r.Context()))
	r.asAgent(script)
	return r.look()
}

func (r *run) reject()  { r.Helper(); assert.NilError(r, r.repo.EndRun(r.Context(), changes.NoRun)) }
func (r *run) approve() { r.Helper(); assert.NilError(r, r.repo.EndApprovedRun(r.Context(), r.Tree)) }

// changedLine matches what a diff adds and removes, and not the headers that begin with the same signs.
var changedLine = regexp.MustCompile(`^[+-]([^+-]|$)`)

// shown is the reviewers' diff in short: the added and removed lines of each file.
func (r *run) shown() string {
	r.Helper()
	var parts []string
	for line := range strings.Lines(r.diff(r.repo, r.Base, r.Tree)) {
		line = strings.TrimSuffix(line, "\n")
		if name, found := strings.CutPrefix(line, "diff --git "); found {
			parts = append(parts, name[strings.LastIndex(name, " b/")+3:]+":")
		} else if changedLine.MatchString(line) {
			parts = append(parts, line)
		}
	}
	return strings.Join(parts, " ")
}

func (p project) review(ref string, own ...string) *run {
	p.Helper()
	r := &run{project: p, repo: p.open()}
	var err error
	r.View, err = r.repo.BeginReview(p.Context(), ref, own)
	assert.NilError(p, err)
	return r
}
