package changes

import (
	"context"
	"slices"
	"strings"
)

// The trailers of a commit that MAM makes.
const (
	runTrailer       = "MAM-Run"
	treeTrailer      = "MAM-Approved-Tree"
	reviewersTrailer = "MAM-Reviewers"
)

// TrailedCommit is a commit with what its trailers say.
type TrailedCommit struct {
	ID, Subject string
	// Run and Tree are the values of the trailers.
	Run, Tree string
	// Intact is set if the commit's tree is the one that its trailer calls approved.
	Intact bool
}

// TrailedCommits lists the commits that revisions select, as in `git log`, the newest first.
func (r *Repo) TrailedCommits(ctx context.Context, revisions ...string) (commits []TrailedCommit, err error) {
	format := "--format=%H%x00%s%x00%T"
	for _, key := range []string{runTrailer, treeTrailer} {
		format += "%x00%(trailers:key=" + key + ",valueonly,separator=%x2C)"
	}
	args := slices.Concat([]string{"log", "-z", "--no-show-signature", format}, revisions, []string{"--"})
	out, err := gitIn(r.top).command(args...).Output(ctx)
	if err != nil {
		return nil, err
	}
	for fields := range slices.Chunk(splitAtNUL(out), 5) {
		commits = append(commits, TrailedCommit{
			ID: fields[0], Subject: fields[1], Run: fields[3], Tree: fields[4], Intact: fields[2] == fields[4],
		})
	}
	return commits, nil
}

// CommitsWithTrailers lists the commits that REV or A..B names, the newest first. It needs no state of MAM's.
func CommitsWithTrailers(ctx context.Context, dir, name string) ([]TrailedCommit, error) {
	g := gitIn(dir)
	tip, known, err := g.commitsNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	r := &Repo{checkout: checkout{top: dir}}
	if !strings.Contains(name, "..") {
		return r.TrailedCommits(ctx, "--no-walk", tip)
	}
	if _, _, err := g.walk(ctx, tip, known); err != nil {
		return nil, err
	}
	return r.TrailedCommits(ctx, tip, "^"+known[0])
}
