package loop

import (
	"cmp"
	"fmt"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop/tasks"
)

// Commit makes the commit of the approved tree, or finds the one that it has made. It ends with Committed.
type Commit struct{ Tree string }

func (Commit) effect() {}

// Committed is the end of Commit. With no commit, the tree has changed since its approval.
type Committed struct {
	Commit string
	// Base is the tree from which the next step of a plan is measured.
	Base string
}

// commit waits for the event Committed, unless a resume has changed the terms or there is nothing left to commit.
func (s *State) commit() {
	switch {
	case s.evidence().Covers(s.Tree) != nil:
		s.moveTo(StepDecide)
	case s.judgesWholeTask() && s.Tree == s.NextBase:
		s.endCommitted(s.Steps.Commits[len(s.Steps.Commits)-1])
	}
}

func (e Committed) apply(s *State) {
	switch {
	case e.Commit == "":
		s.remark("The files changed before they were committed, perhaps through a commit hook.")
		s.moveTo(StepDecide)
	case s.Steps.Remain():
		s.finishStep(e)
	default:
		s.endCommitted(e.Commit)
	}
}

func (s *State) endCommitted(commit string) {
	s.Commit = commit
	s.end(Approved, "%s", s.ApprovalHeadline())
}

// trailerLike matches the lines that git, or MAM, could take for the trailers or for the end of a message.
var trailerLike = text.Pattern(`(?im)^(MAM-[\w-]+[ \t]*:|---|diff --git|. -+ >8)`)

// wrappedSentence matches a first line that is no heading, with the lines that go on with it in lower case.
var wrappedSentence = text.Pattern(`^[^#\n].*[^.:!?\n](\n[ \t]*\p{Ll}.*)+`)

// CommitMessage is made of the task and the creator's summary. It lacks the trailers.
func (r Record) CommitMessage() string {
	const subjectWidth, partLimit = 72, 4 << 10
	task := r.Options.Task
	if r.Steps.Remain() {
		task = r.Steps.Tasks[r.Steps.Done]
	}
	task = strings.TrimSpace(task)
	task = wrappedSentence().ReplaceAllStringFunc(task, func(lines string) string {
		return strings.Join(strings.Fields(lines), " ")
	})
	subject := text.Line(tasks.Title(task), subjectWidth)
	if subject == tasks.Title(task) {
		_, task, _ = strings.Cut(task, "\n")
	}
	message := fmt.Sprintf("%s\n\n%s\n\n%s", subject, text.Shorten(task, partLimit),
		text.Shorten(r.CreatorSummary, partLimit))
	return trailerLike().ReplaceAllString(strings.TrimSpace(text.Printable(message)), " $1")
}

// Approvers names the agents who gave the last verdicts: each reviewer, or the stand-in who took its place.
func (r Record) Approvers() (names []string) {
	for _, reviewer := range r.Options.Reviewers {
		names = append(names, cmp.Or(r.Job(r.ReviewStatus[reviewer].Job).Session(), reviewer))
	}
	return names
}
