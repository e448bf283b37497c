package view

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/golden"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
)

func at(seconds int) time.Time { return time.Unix(1_800_000_000+int64(seconds), 0) }

func job(name string, kind delegation.Kind, round, from, to int, result string, tokens int64) loop.JobRecord {
	record := loop.JobRecord{
		ID: "job", Agent: name, Kind: kind, Round: round, Status: delegation.Running, Started: at(from),
	}
	if to > 0 {
		record.Status, record.Ended, record.Result = delegation.Completed, at(to), result
	}
	if tokens > 0 {
		record.Tokens = &tokens
	}
	return record
}

// inSecondReview has a reviewer who has answered, one at work and one who is blocked.
func inSecondReview() loop.Record {
	const maker, ann, bob, long = "구현-claude", "검토자-codex", "bob", "내-프로젝트-결제-서비스-reviewer-opencode"
	record := loop.Record{
		Step: loop.StepReview, Iteration: 2, Started: at(0), Tree: "second",
		Options: loop.Options{
			Mode: loop.Full, MaxLoop: 3, Creator: maker, Reviewers: []string{ann, bob, long},
			Task: "윤년 계산을 고쳐 주세요.\n\x1b]2;title\a" + strings.Repeat("1900 is no leap year. ", 9),
		},
		ReviewStatus: map[string]loop.Verdict{
			ann: {Tree: "first", Round: 1}, bob: {Tree: "first", Round: 1}, long: {Pass: true, Tree: "first", Round: 1},
		},
		Jobs: []loop.JobRecord{
			job(maker, delegation.Implement, 0, 0, 3000, "", 1_200_000),
			job(ann, delegation.Review, 1, 3000, 3100, "NOT PASS", 40_500),
			job(bob, delegation.Review, 1, 3000, 3050, "NOT PASS", 0),
			job(long, delegation.Review, 1, 3000, 3020, "PASS", 9_000),
			job(maker, delegation.Fix, 1, 3100, 3800, "", 34_567),
			job(ann, delegation.Review, 2, 3800, 3830, "PASS", 7_000),
			job(bob, delegation.Review, 2, 3800, 0, "", 0),
			job(long, delegation.Review, 2, 3800, 0, "", 0),
		},
	}
	record.Jobs[7].Blocked = "permission prompt"
	return record
}

func TestBoards(t *testing.T) {
	reviewing := Run(inSecondReview(), at(3865))

	verifying := inSecondReview()
	verifying.Step, verifying.Iteration, verifying.Options.Verify = loop.StepVerify, 0, "make test"
	verifying.Jobs, verifying.ReviewStatus = verifying.Jobs[:1], nil

	// The tree changed during review, so the PASS of round 2 does not count.
	void := inSecondReview()
	void.Step, void.Jobs = loop.StepVerify, void.Jobs[:6]

	failed := inSecondReview()
	failed.Outcome, failed.Timestamp, failed.Jobs = loop.Failed, at(3900), failed.Jobs[:7]
	failed.Jobs[6].Status, failed.Jobs[6].Reason, failed.Jobs[6].Ended = delegation.Errored,
		delegation.ReasonAgentExited, at(3840)

	team := Team("No run is going", "", []Member{
		{Name: "구현", Kind: "custom", Role: "creator", State: agent.Working, Job: "20270115-080000000-0a1b2c"},
		{Name: "ann", Kind: "custom", Role: "reviewer", State: agent.Blocked},
		{Name: "bob", Kind: "custom", Role: "reviewer", State: agent.Dead, Drift: "agent_gone"},
		{Name: "old", Kind: "custom", Role: "planner", State: agent.Dead, Stopped: true},
	})
	for name, lines := range map[string][]string{
		"review-200":       reviewing.Lines(200, 50, false),
		"review-80":        reviewing.Lines(80, 24, false),
		"review-80-colour": reviewing.Lines(80, 24, true),
		"review-50-by-10":  reviewing.Lines(50, 10, false),
		"review-piped":     Run(inSecondReview(), time.Time{}).Lines(200, 50, false),
		"verifying":        Run(verifying, at(3010)).Lines(80, 24, false),
		"void":             Run(void, at(3840)).Lines(200, 24, false),
		"failed":           Run(failed, at(9999)).Lines(200, 24, false),
		"team":             team.Lines(80, 24, false),
	} {
		golden.Assert(t, strings.ReplaceAll(strings.Join(lines, "\n"), "\x1b", "␛")+"\n", name+".golden")
	}
}

// A board that is larger than its window could not be erased again.
func TestBoardFitsEveryWindow(t *testing.T) {
	board := Run(inSecondReview(), at(3865))
	for width := 1; width < 130; width++ {
		height := width%16 - 1
		lines := board.Lines(width, height, true)
		assert.Assert(t, len(lines) <= max(height, 0), "%dx%d", width, height)
		assert.Assert(t, !slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > width }),
			"%dx%d", width, height)
	}
}

func TestRowsOfANarrowedWindow(t *testing.T) {
	lines := []string{"", "\x1b[1m0123456789\x1b[m", "a가나다라마"}
	for width, rows := range map[int]int{11: 3, 10: 4, 5: 6, 2: 12} {
		assert.Equal(t, rowsOf(lines, width), rows, "width %d", width)
	}
}
