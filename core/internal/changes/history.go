package changes

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// agentAction is what git writes in its reflog, in place of the command's name, when an agent moves HEAD.
const agentAction = "mam-agent"

// AgentVariable belongs in every agent's environment. Agents commit under the user's name, so without it nothing
// would tell their commits from the user's.
const AgentVariable = "GIT_REFLOG_ACTION=" + agentAction

// maxMoves bounds how far back the reflog is read.
const maxMoves = 10_000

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

// move is an entry of a reflog.
type move struct {
	span
	// action is the entry's message.
	action  string
	subject string
	parents []string
	time    time.Time
}

func (m move) byAgent() bool { return strings.HasPrefix(m.action, agentAction) }

// madeCommit reports whether the move made the commit that it leads to. Its message then ends as the commit's begins.
func (m move) madeCommit() bool {
	withoutBlanks := func(s string) string { return strings.Join(strings.Fields(s), "") }
	return strings.HasSuffix(withoutBlanks(m.action), ":"+withoutBlanks(m.subject))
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
			together = r.pulledIn(ctx, together)
		}
		if together.From != together.To && !r.bringsAny(ctx, together, h.commits) {
			h.outside = append(h.outside, together)
		}
	}
	return h, nil
}

// pulledIn returns the part of a move that came from the last fetch. It leads nowhere if no part did.
func (r *Repo) pulledIn(ctx context.Context, moved span) span {
	g := gitIn(r.top)
	pulled, _ := g.run(ctx, "merge-base", moved.To, "FETCH_HEAD")
	if pulled == "" {
		return span{}
	}
	had, _ := g.run(ctx, "merge-base", moved.From, pulled)
	return span{cmp.Or(had, pulled), pulled}
}

// bringsAny reports whether a move may bring one of the commits back, by way of another branch or a remote.
func (r *Repo) bringsAny(ctx context.Context, moved span, commits []Commit) bool {
	if len(commits) == 0 {
		return false
	}
	brought, err := gitIn(r.top).run(ctx, "rev-list", moved.From+".."+moved.To, "--")
	return err != nil || slices.ContainsFunc(commits, func(c Commit) bool { return strings.Contains(brought, c.ID) })
}

// movesBetween lists the moves of HEAD, the oldest first.
func (r *Repo) movesBetween(ctx context.Context, from, to mark) ([]move, error) {
	if to.Head == "" {
		return nil, nil
	}
	moves, err := r.movesUpTo(ctx, to)
	if err != nil {
		return nil, err
	}
	count := r.countMoves(from, to)
	if count < 0 {
		count = slices.IndexFunc(moves, func(m move) bool { return m.To == from.Head })
	}
	if count < 0 && from.Head == "" {
		count = len(moves)
	}
	if count >= 0 && len(moves) > 0 && moves[0].To == to.Head {
		moves = moves[:min(count, len(moves))]
	} else if moves, err = r.movesFromCommits(ctx, from.Head, to.Head); err != nil {
		return nil, err
	}
	slices.Reverse(moves)
	at := from.Head
	for i := range moves {
		moves[i].From, at = at, moves[i].To
	}
	return slices.DeleteFunc(moves, func(m move) bool { return m.From == m.To }), nil
}

// movesUpTo reads HEAD's reflog as it was at a mark, the newest entry first. A branch switch that came a moment later
// would otherwise take the place of an agent's commit, and pass it off as the user's.
func (r *Repo) movesUpTo(ctx context.Context, to mark) ([]move, error) {
	for {
		log, _ := os.ReadFile(r.reflogFile())
		moves, err := r.readMoves(ctx, "--walk-reflogs", "HEAD")
		if err != nil || to.Reflog == 0 || to.Reflog > int64(len(log)) {
			return moves, err
		}
		if r.reflogSize() == int64(len(log)) {
			later := bytes.Count(log[to.Reflog:], []byte("\n"))
			return moves[min(later, len(moves)):], nil
		}
	}
}

// movesFromCommits stands in for a reflog that is switched off or was emptied. The new commits are all that is left.
func (r *Repo) movesFromCommits(ctx context.Context, from, to string) ([]move, error) {
	moves, err := r.readMoves(ctx, "--ignore-missing", to, "--not", cmp.Or(from, r.emptyTree()))
	for i, m := range moves {
		moves[i].action = "commit: " + m.subject
	}
	if len(moves) == 0 {
		moves = []move{{span: span{To: to}, action: "reset"}}
	}
	return moves, err
}

// readMoves runs `git log`, which lists the newest first. The moves lack their From.
func (r *Repo) readMoves(ctx context.Context, revisions ...string) ([]move, error) {
	args := []string{"log", "-z", "--no-show-signature", "--encoding=UTF-8", "--max-count=" + strconv.Itoa(maxMoves),
		"--format=%H%x00%gs%x00%s%x00%P%x00%ct"}
	out, err := gitIn(r.top).command(slices.Concat(args, revisions, []string{"--"})...).Output(ctx)
	if err != nil {
		return nil, err
	}
	var moves []move
	for fields := range slices.Chunk(splitAtNUL(out), 5) {
		seconds, _ := strconv.ParseInt(fields[4], 10, 64)
		moves = append(moves, move{
			span: span{To: fields[0]}, action: fields[1], subject: fields[2], parents: strings.Fields(fields[3]),
			time: time.Unix(seconds, 0),
		})
	}
	return moves, nil
}

func (r *Repo) reflogFile() string { return filepath.Join(r.gitDir, "logs", "HEAD") }

// reflogSize shows, without a git process, that HEAD has moved. It is 0 where git keeps the reflog in a table.
func (r *Repo) reflogSize() int64 {
	info, err := os.Stat(r.reflogFile())
	if err != nil {
		return 0
	}
	return info.Size()
}

// countMoves returns how many entries the reflog has gained between two marks, or -1 if its file does not show that.
// Searching the entries for the earlier commit would miss a HEAD that has left it and come back.
func (r *Repo) countMoves(from, to mark) int {
	log, _ := os.ReadFile(r.reflogFile())
	if from.Reflog > to.Reflog || to.Reflog > int64(len(log)) {
		return -1
	}
	// Each line begins with the commit that HEAD left.
	gained := log[from.Reflog:to.Reflog]
	if from.Head == "" || !bytes.HasPrefix(gained, []byte(from.Head)) {
		return -1
	}
	return bytes.Count(gained, []byte("\n"))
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
