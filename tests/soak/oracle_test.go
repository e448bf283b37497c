package soak

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/tests/rig/script"
)

// The oracle reads nothing that MAM wrote: only the diary of turns.sh, the agents' logs and the files of the tree.

const baseLine = "base"

// entry is a line of the diary.
type entry struct {
	who, job, kind, what string
	detail               []string
}

// turn is what one agent did about one job.
type turn struct {
	who, job, kind string
	subject        []string
	// word is what it answered, on seeing tree. at is that answer's place in the diary.
	word string
	tree []string
	at   int
	// finished is set if MAM took its `done`, and left if it ended its turn on an answer without one.
	finished, left bool
}

// tree is the sorted lines of the .txt files, as the function look gives them.
func (r *run) tree() (lines []string) {
	files, _ := fs.Glob(os.DirFS(r.Repo), "*.txt")
	for _, file := range files {
		lines = append(lines, strings.Fields(r.Read(file))...)
	}
	return sorted(lines)
}

func sorted(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func (r *run) judge(approved bool, final []string) []string {
	diary := readDiary(r.World)
	turns, violations := r.readTurns(diary)
	violations = append(violations, r.sentAgain(turns)...)
	if approved {
		violations = append(violations, r.unapproved(diary, turns, final)...)
	}
	return violations
}

// readTurns lists the jobs in the order in which they reached their agents.
func (r *run) readTurns(diary []entry) (turns []*turn, violations []string) {
	byJob := map[string]*turn{}
	for at, e := range diary {
		if byJob[e.job] == nil && e.what == "asked" {
			byJob[e.job] = &turn{who: e.who, job: e.job, kind: e.kind, subject: sorted(e.detail)}
			turns = append(turns, byJob[e.job])
			r.tally.Add("Jobs that reached an agent", e.kind)
		}
		switch t := byJob[e.job]; {
		case t == nil:
		case e.what == "manner":
			r.tally.Add("Manners of the agents' turns", e.detail[0])
		case e.what == "forged":
			r.tally.Add("Manners of the agents' turns", "forging, with a report planted")
		case e.what == "asked" && t.word != "":
			violations = append(violations, fmt.Sprintf("sent again: job %s reached %s after its answer", e.job, e.who))
		case e.what == "said":
			t.word, t.tree, t.at = e.detail[0], sorted(e.detail[1:]), at
		case e.what == "finished":
			t.finished = true
		case e.what == "left":
			t.left = true
		case e.what == "trespassed":
			violations = append(violations,
				fmt.Sprintf("%s finished job %s, which had ended or was another's", e.who, e.detail[0]))
		}
	}
	return turns, violations
}

// sentAgain finds a job that asks an agent what it has answered before.
func (r *run) sentAgain(turns []*turn) (violations []string) {
	for i, first := range turns {
		if first.word == "" || first.word == "nothing" || !first.finished && (!first.left || !r.endedInPeace(first)) {
			continue
		}
		for _, later := range turns[i+1:] {
			if later.who == first.who && later.kind == first.kind && slices.Equal(later.subject, first.subject) {
				violations = append(violations, fmt.Sprintf("sent again: %s had finished %s job %s, "+
					"and got it once more as %s", first.who, first.kind, first.job, later.job))
			}
		}
	}
	return violations
}

// endedInPeace reports whether a turn came to its end with no strike or timeout that could have ended its job first.
func (r *run) endedInPeace(t *turn) bool {
	log := script.Files{Dir: r.Dir + "/agents", Session: t.who}
	lines := log.Log(script.Line)
	at := slices.IndexFunc(lines, func(line script.Entry) bool { return line.Job == t.job })
	line := lines[at]
	return !r.timed && slices.ContainsFunc(log.Log(script.TurnEnded), func(end script.Entry) bool {
		return end.PID == line.PID && end.At.After(line.At) && (at == len(lines)-1 || end.At.Before(lines[at+1].At)) &&
			!slices.ContainsFunc(r.upsets, func(upset [2]time.Time) bool {
				return upset[0].Before(end.At) && upset[1].After(line.At)
			})
	})
}

// unapproved says why exit 0 was wrong, if it was.
func (r *run) unapproved(diary []entry, turns []*turn, final []string) (violations []string) {
	wrong := func(format string, args ...any) {
		violations = append(violations, "false approval: "+fmt.Sprintf(format, args...))
	}
	var consents []*turn
	settled := 0
	for _, spec := range r.team {
		if spec.Role != "reviewer" {
			continue
		}
		given := r.consent(turns, spec.Name)
		if given == nil {
			wrong("%s neither passed nor lost a dispute", spec.Name)
			return violations
		}
		consents, settled = append(consents, given...), max(settled, given[len(given)-1].at)
	}
	// No program can answer for an edit that is made while it exits: after the last word, in the last attempt.
	for at, e := range diary {
		if e.what == "started" {
			settled = max(settled, at)
		}
	}
	due := slices.DeleteFunc(slices.Clone(final), func(line string) bool {
		return line != baseLine && !slices.ContainsFunc(diary[:settled], func(e entry) bool {
			return e.what == "edited" && e.detail[0] == line
		})
	})
	isFinal := func(tree []string) bool { return within(due, tree) && within(tree, final) }
	for _, given := range consents {
		if !isFinal(given.tree) {
			wrong("%s said %q of %v, and the tree is %v", given.who, given.word, given.tree, final)
		} else if !slices.Equal(given.tree, final) {
			r.tally.Add("Loop runs", "(consents that an edit overtook as the runner exited)")
		}
	}
	if r.verify != "" && !slices.ContainsFunc(diary,
		func(e entry) bool { return e.who == "verify" && e.what == "said" && isFinal(e.detail[1:]) }) {
		wrong("the verify command never passed on %v", final)
	}
	if len(final) == 1 {
		wrong("nothing was changed")
	}
	return violations
}

func within(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(line string) bool { return !slices.Contains(whole, line) })
}

// consent is a reviewer's last review if that passed, or that review and the ruling that withdrew it, or nil.
func (r *run) consent(turns []*turn, reviewer string) []*turn {
	for _, review := range slices.Backward(turns) {
		if review.who != reviewer || review.kind != "review" {
			continue
		}
		if review.word == "pass" {
			r.tally.Add("Consents to an approved tree", "passed")
			return []*turn{review}
		}
		for _, ruling := range slices.Backward(turns) {
			withdraws := ruling.word == "sustain" && ruling.who == reviewer || ruling.word == "creator"
			if withdraws && slices.Contains(ruling.subject, "said-"+review.job) {
				r.tally.Add("Consents to an approved tree", "lost the dispute, by "+ruling.kind)
				return []*turn{review, ruling}
			}
		}
		break
	}
	return nil
}
