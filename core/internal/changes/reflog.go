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

// maxMoves bounds how far back the reflog is read.
const maxMoves = 10_000

// move is an entry of a reflog.
type move struct {
	span
	// action is the entry's message.
	action  string
	subject string
	parents []string
	// time is when the entry was written, in whole seconds.
	time time.Time
}

func (m move) byAgent() bool { return strings.HasPrefix(m.action, agentAction) }

// madeCommit reports whether the move made the commit that it leads to. Its message then ends with the commit's first
// line. That is only the start of the subject, if no blank line follows it.
func (m move) madeCommit() bool {
	withoutBlanks := func(s string) string { return strings.Join(strings.Fields(s), "") }
	_, firstLine, found := strings.Cut(m.action+" ", ": ")
	return found && strings.HasPrefix(withoutBlanks(m.subject), withoutBlanks(firstLine))
}

// movesBetween lists the moves of HEAD, the oldest first. It leaves out those after the second mark. Otherwise a later
// branch switch could take the place of an agent's commit, and pass it off as the user's.
func (r *Repo) movesBetween(ctx context.Context, from, to mark) ([]move, error) {
	if to.Head == "" {
		return nil, nil
	}
	log, err := r.readReflog(ctx)
	if err != nil {
		return nil, err
	}
	var moves []move
	if newest, oldest := log.fewestSince(to), log.mostSince(from); newest >= 0 && oldest >= newest {
		moves = log.moves[newest:oldest]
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

// reflog is HEAD's reflog at one moment.
type reflog struct {
	// moves has the newest entry first.
	moves []move
	// file has a line for each entry. It is empty in a repository that keeps its refs in tables.
	file []byte
}

func (r *Repo) readReflog(ctx context.Context) (log reflog, err error) {
	for {
		stamp := r.reflogStamp()
		log.file, _ = os.ReadFile(r.reflogFile())
		if log.moves, err = r.readMoves(ctx, "--walk-reflogs", "HEAD"); err != nil || stamp == r.reflogStamp() {
			return log, err
		}
	}
}

// fewestSince returns how many of the moves have surely come after a mark, or -1 if the reflog does not show the mark.
func (l reflog) fewestSince(m mark) int {
	if count, known := l.countSince(m); known {
		return count
	}
	return slices.IndexFunc(l.moves, func(found move) bool { return found.To == m.Head })
}

// mostSince is fewestSince for the moves that may have come after a mark. HEAD may have left the mark's commit and come
// back, so where the file does not tell, the times of the entries do.
func (l reflog) mostSince(m mark) int {
	if count, known := l.countSince(m); known {
		return count
	}
	if m.Head == "" || len(l.moves) > 0 && l.moves[len(l.moves)-1].time.After(m.Time) {
		return len(l.moves)
	}
	most := -1
	for i, found := range l.moves {
		if found.To == m.Head && (most < 0 || !l.moves[i-1].time.Before(m.Time.Truncate(time.Second))) {
			most = i
		}
	}
	return most
}

// countSince counts the moves after a mark by the size that the file had then. It cannot tell once git has removed old
// entries.
func (l reflog) countSince(m mark) (count int, known bool) {
	if m.Head == "" || m.Reflog > int64(len(l.file)) || len(l.moves) == 0 {
		return 0, false
	}
	// Each line begins with the commit that HEAD left and the one that it went to.
	gained := l.file[m.Reflog:]
	if !bytes.HasPrefix(gained, []byte(m.Head)) {
		return 0, len(gained) == 0 && l.moves[0].To == m.Head
	}
	// A branch that is renamed leaves an entry that leads to no commit, and git does not list that.
	noCommit := []byte(" " + strings.Repeat("0", len(m.Head)) + " ")
	return min(bytes.Count(gained, []byte("\n"))-bytes.Count(gained, noCommit), len(l.moves)), true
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
		"--date=unix", "--format=%H%x00%gs%x00%s%x00%P%x00%gd"}
	out, err := gitIn(r.top).command(slices.Concat(args, revisions, []string{"--"})...).Output(ctx)
	if err != nil {
		return nil, err
	}
	var moves []move
	for fields := range slices.Chunk(splitAtNUL(out), 5) {
		_, written, _ := strings.Cut(strings.TrimSuffix(fields[4], "}"), "@{") // It reads like HEAD@{1700000000}.
		seconds, _ := strconv.ParseInt(written, 10, 64)
		moves = append(moves, move{
			span: span{To: fields[0]}, action: fields[1], subject: fields[2], parents: strings.Fields(fields[3]),
			time: time.Unix(seconds, 0),
		})
	}
	return moves, nil
}

func (r *Repo) reflogFile() string { return filepath.Join(r.gitDir, "logs", "HEAD") }

// reflogStamp changes when HEAD moves, and takes no git process. It is the size of the reflog's file, or else the time
// at which git last wrote to its tables. It is 0 where there is neither.
func (r *Repo) reflogStamp() int64 {
	if info, err := os.Stat(r.reflogFile()); err == nil {
		return info.Size()
	}
	if info, err := os.Stat(filepath.Join(r.gitDir, "reftable", "tables.list")); err == nil {
		return info.ModTime().UnixNano()
	}
	return 0
}
