package delegation

import (
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
)

func markedJob(kind Kind, file string, said ...string) (Job, evidence) {
	seen := evidence{agentAlive: true, status: agent.Status{State: agent.Idle}, report: file}
	if file == "" {
		seen.reportProblem = errUnwritten
	}
	for _, text := range said {
		seen.signals = append(seen.signals, agent.Event{Type: agent.Said, Text: text})
	}
	seen.signals[len(said)-1].Type = agent.TurnEnded
	return Job{
		Kind: kind, Status: Running, ByMarkedMessage: true, TimeoutSeconds: 60, Deliveries: make([]agent.Cursor, 1),
	}, seen
}

func TestReportOfAnAgentThatMayEdit(t *testing.T) {
	const pass, rebut, reminded = "Fine.\n[VERDICT: PASS]", "[REBUT: ann]\nSee a.go:1.", ""
	for name, test := range map[string]struct {
		kind Kind
		file string
		said []string
		want string
	}{
		"marked":                 {Fix, "", []string{"Let me look.\nFirst a.go.", "[REPORT]\n\nMended."}, "Mended."},
		"marked in bold":         {Fix, "", []string{"**[REPORT]** Mended."}, "Mended."},
		"a turn that ends early": {Fix, "", []string{"Now I will mend it.\nFirst a.go."}, reminded},
		"the mark in prose":      {Fix, "", []string{"I will write [REPORT] later."}, reminded},
		"the mark alone":         {Fix, "", []string{"[REPORT]"}, reminded},
		"an echo of the brief":   {Fix, "", []string{finishByMarkedMessage}, reminded},
		"closing words":          {Fix, "", []string{"[REPORT]\nMended.", "Linted too."}, "Mended.\n\nLinted too."},
		"given again":            {Fix, "", []string{"[REPORT]\nOne.", "[REPORT]\nTwo."}, "Two."},
		"an earlier rebuttal":    {Fix, "", []string{rebut, "Next.", "[REPORT]\nMended."}, rebut + "\n\nMended."},
		"a repeated rebuttal":    {Fix, "", []string{rebut, "[REPORT]\n" + rebut}, rebut},
		"a rebuttal left out":    {Fix, "", []string{"[REPORT]\n" + rebut, "[REPORT]\nTwo."}, rebut + "\n\nTwo."},
		"an unmarked question":   {Fix, "", []string{"[QUESTION] Why?", "I wait."}, "[QUESTION] Why?\n\nI wait."},
		"a file alone":           {Fix, "Written.", []string{"Done."}, "Written."},
		"a file and a message":   {Fix, "Written.", []string{"[REPORT]\nSaid."}, "Written.\n\nSaid."},
		"both the same":          {Fix, "Same.\n", []string{"[REPORT]\nSame."}, "Same."},
		"sealed before a crash":  {Fix, "Written.\n\nSaid.", []string{"[REPORT]\nSaid."}, "Written.\n\nSaid."},
		"an unmarked verdict":    {Review, "", []string{pass, "Done."}, pass},
		"a pass taken back":      {Review, "", []string{"[REPORT]\n" + pass, "A test fails."}, "A test fails."},
		"a written pass denied":  {Review, pass, []string{"[REPORT]\nNo."}, pass + "\n\nNo."},
	} {
		want := "remind"
		if test.want != reminded {
			want = "turn_ended " + test.want
		}
		job, seen := markedJob(test.kind, test.file, test.said...)
		assert.Check(t, cmp.Equal(decide(job, seen, modeOn).String(), want), name)
	}
}

func TestBackgroundWorkIsAwaitedLongerWithoutAMark(t *testing.T) {
	for _, test := range []struct {
		said     string
		subAgent bool
		waited   time.Duration
		want     string
	}{
		{"[REPORT] It serves.", false, time.Second, "wait"},
		{"[REPORT] It serves.", false, patienceAfterVerdict, "turn_ended It serves."},
		{"[REPORT] It serves.", true, time.Hour, "wait"},
		{"The tests still run.", false, patienceAfterReport, "wait"},
		{"The tests still run.", false, patienceWithoutReport, "remind"},
	} {
		job, seen := markedJob(Implement, "", test.said)
		seen.signals[0].Background, seen.signals[0].OnlyCommands = true, !test.subAgent
		seen.now = seen.now.Add(test.waited)
		assert.Check(t, cmp.Equal(decide(job, seen, modeOn).String(), test.want), "%+v", test)
	}
}
