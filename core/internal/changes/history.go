package changes

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// agentAction is what git writes in its reflog, in place of the command's name, when an agent moves HEAD.
const agentAction = "mam-agent"

// AgentVariable belongs in every agent's environment. Agents commit under the user's name, so without it nothing
// would tell their commits from the user's.
const AgentVariable = "GIT_REFLOG_ACTION=" + agentAction

// Commit is a commit that was made while a run watched the working tree, and that may hold an agent's work.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	// ByAgent is false for a commit that somebody else made while the creator worked.
	ByAgent bool `json:"by_agent"`
	// Added lists the files that it added.
	Added []string `json:"added,omitempty"`

	parent string
}

// span leads from one tree or commit to another.
type span struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// history is what happened to HEAD between two marks.
type history struct {
	// outside lists the moves that are not a run's work: the user's commits and branch switches, and pulls.
	outside []span
	commits []Commit
}

// isOutside reports whether a move is no part of a run's work. While the creator works, even the user's commit is
// part of it, because `git commit -a` takes in the creator's unfinished edits.
func (m move) isOutside(watch Watch) bool {
	bringsCommits := slices.ContainsFunc([]string{"pull", "merge", "checkout", "rebase"}, func(command string) bool {
		return strings.HasPrefix(m.action, command)
	})
	return !m.byAgent() && (watch != CreatorWorking || bringsCommits)
}

func (m move) commit() Commit {
	made := Commit{ID: m.To, Subject: m.subject, ByAgent: m.byAgent()}
	if len(m.parents) > 0 {
		made.parent = m.parents[0]
	}
	return made
}

// readHistory sorts the moves of HEAD between two marks.
func (r *Repo) readHistory(ctx context.Context, from, to mark, watch Watch) (history, error) {
	moves, err := r.movesBetween(ctx, from, to)
	if err != nil {
		return history{}, err
	}
	var h history
	for len(moves) > 0 {
		// Moves of one kind are taken together, because a rebase first takes commits away and then brings them back.
		outside, count := moves[0].isOutside(watch), 0
		for ; count < len(moves) && moves[count].isOutside(watch) == outside; count++ {
			if !outside && moves[count].madeCommit() {
				h.commits = append(h.commits, moves[count].commit())
			}
		}
		together := span{moves[0].From, moves[count-1].To}
		if moves = moves[count:]; !outside {
			together = r.pulledIn(ctx, together, from.Time)
		}
		if together.From != together.To && !r.bringsAny(ctx, together, h.commits) {
			h.outside = append(h.outside, together)
		}
	}
	return h, nil
}

// pulledIn returns the part of an agent's move that the last fetch brought from a remote. It leads nowhere if no part
// did, or if it may be the agent's own work, made in another folder and pushed since a time.
func (r *Repo) pulledIn(ctx context.Context, moved span, since time.Time) span {
	g, args := gitIn(r.top), []string{"merge-base", moved.To}
	fetched, _ := os.ReadFile(filepath.Join(r.gitDir, "FETCH_HEAD"))
	for line := range strings.Lines(string(fetched)) {
		commit, _, _ := strings.Cut(line, "\t")
		args = append(args, commit)
	}
	pulled, _ := g.run(ctx, args...)
	if pulled == "" {
		return span{}
	}
	had, _ := g.run(ctx, "merge-base", moved.From, pulled)
	brought := span{cmp.Or(had, pulled), pulled}
	local, err := g.run(ctx, "rev-list", "--max-count=1", pulled, "--not", "--remotes", "--")
	if err != nil || local != "" || r.bringsAny(ctx, brought, r.pushedSince(ctx, since)) {
		return span{}
	}
	return brought
}

// pushedSince lists the commits to which pushes from this repository have set a remote's branches since a time.
func (r *Repo) pushedSince(ctx context.Context, since time.Time) (pushed []Commit) {
	moves, _ := r.readMoves(ctx, "--walk-reflogs", "--remotes")
	for _, m := range moves {
		if m.action == "update by push" && !m.time.Before(since.Truncate(time.Second)) {
			pushed = append(pushed, m.commit())
		}
	}
	return pushed
}

// bringsAny reports whether a move may bring one of the commits back, by way of another branch or a remote.
func (r *Repo) bringsAny(ctx context.Context, moved span, commits []Commit) bool {
	if len(commits) == 0 {
		return false
	}
	brought, err := gitIn(r.top).run(ctx, "rev-list", moved.From+".."+moved.To, "--")
	return err != nil || slices.ContainsFunc(commits, func(c Commit) bool { return strings.Contains(brought, c.ID) })
}

// stashesSince returns the commits of the stashes made since a time. They may hold edits that no snapshot saw.
func (r *Repo) stashesSince(ctx context.Context, since time.Time) []Commit {
	if !r.mayHaveStashedSince(since) {
		return nil
	}
	stashes, _ := r.readMoves(ctx, "--walk-reflogs", "refs/stash") // This fails where there is no stash.
	var commits []Commit
	for _, stash := range stashes {
		if stash.time.Before(since.Truncate(time.Second)) {
			break
		}
		commits = append(commits, stash.commit())
		if len(stash.parents) == 3 { // The third parent holds the untracked files.
			commits = append(commits, Commit{ID: stash.parents[2]})
		}
	}
	return commits
}

func (r *Repo) mayHaveStashedSince(since time.Time) bool {
	return changedSince(filepath.Join(r.commonDir, "logs", "refs", "stash"), since) ||
		changedSince(filepath.Join(r.commonDir, "reftable"), since)
}
