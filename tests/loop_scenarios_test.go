package tests

import (
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

const (
	rebutsAnn = "answer '[REBUT: ann]' 'Line 1 shows that it is right.'"
	sustains  = "answer '[ADJUDICATION: SUSTAINED]'"
	escalates = "answer 'Wrong approach.' '[ESCALATE: PLANNER]' '[VERDICT: NOT PASS]'"

	blocks      = "'[FINDING: blocking] work.txt:1 It loses data.'"
	contradicts = "answer " + blocks + " '[VERDICT: PASS]'"
)

type jobKinds = map[string]string

// By default a creator edits the tree, a reviewer passes and overrules, and the arbiter sides with the reviewer.
var loopScenarios = []struct {
	name, flags string
	agents      cast
	exit        int
	says        string
	want        jobKinds
}{
	{"unanimous pass", "", cast{"maker": nil, "ann": nil, "bob": nil, "boss": nil},
		0, "approved in round 1", jobKinds{"maker": "implement", "ann": "review", "bob": "review"}},
	{"fix then pass", "", cast{"maker": nil, "ann": {"review#1": "reject"}, "bob": nil},
		0, "approved in round 2", jobKinds{"maker": "implement fix", "ann": "review review", "bob": "review review"}},
	{"round limit", "--max-loop 2", cast{"maker": nil, "ann": {"review": "reject"}},
		1, "not approved by ann after round 2", jobKinds{"maker": "implement fix", "ann": "review review"}},
	{
		"a pass does not carry over to the next tree", "--max-loop=2",
		cast{"maker": nil, "ann": {"review#1": "reject"}, "bob": {"review#2": "reject"}},
		1, "not approved by bob", jobKinds{"maker": "implement fix", "ann": "review review", "bob": "review review"},
	},
	{"named agents", "--target-agent ann --reviewer maker", cast{"maker": nil, "ann": nil, "bob": nil},
		0, "", jobKinds{"ann": "implement", "maker": "review"}},

	{"plan talk 0", "--plan --plan-talk 0", cast{"maker": nil, "ann": nil, "boss": nil},
		0, "", jobKinds{"boss": "plan", "maker": "implement", "ann": "review"}},
	{"plan talk 1", "--plan", cast{"maker": nil, "ann": nil, "boss": nil},
		0, "", jobKinds{"boss": "plan refine", "maker": "critique implement", "ann": "review"}},
	{"plan talk 2", "--plan --plan-talk 2", cast{"maker": nil, "ann": nil, "boss": nil},
		0, "", jobKinds{"boss": "plan refine refine", "maker": "critique critique implement", "ann": "review"}},
	{"escalation with a planner", "", cast{"maker": nil, "ann": {"review#1": escalates}, "boss": nil},
		0, "", jobKinds{"boss": "refine", "maker": "implement fix", "ann": "review review"}},
	{"escalation without a planner", "", cast{"maker": nil, "ann": {"review#1": escalates}},
		0, "no planner", jobKinds{"maker": "implement fix", "ann": "review review"}},
	{"question", "", cast{"maker": {"implement": "answer '[QUESTION]' 'Which database?'"}, "ann": nil},
		7, "Which database?", jobKinds{"maker": "implement"}},

	{
		"rebuttal sustained", "",
		cast{"maker": {"fix": rebutsAnn}, "ann": {"review": "reject", "adjudicate": sustains}, "boss": nil},
		0, "approved in round 1", jobKinds{"maker": "implement fix", "ann": "review adjudicate"},
	},
	{
		"rebuttal sustained on an edited tree", "",
		cast{
			"maker": {"fix": "echo more >>work.txt; " + rebutsAnn},
			"ann":   {"review#1": "reject", "adjudicate": sustains},
		},
		0, "approved in round 2", jobKinds{"maker": "implement fix", "ann": "review adjudicate review"},
	},
	{
		"rebuttal sustained on an edit that is then undone", "--max-rebut 2 --max-loop 2",
		cast{
			"maker": {"fix#1": "echo mended >patch.txt; answer '[REBUT: ann]' '[REBUT: bob]'",
				"fix#2": "rm patch.txt; answer '[REBUT: bob]'"},
			"ann": {"review": "reject", "adjudicate": "test -e patch.txt && " + sustains},
			"bob": {"review#1": "reject", "adjudicate#2": sustains},
		},
		1, "not approved by ann", jobKinds{
			"maker": "implement fix fix", "ann": "review adjudicate review",
			"bob": "review adjudicate adjudicate review",
		},
	},
	{"rebuttal overruled", "", cast{"maker": {"fix#1": rebutsAnn}, "ann": {"review#1": "reject"}},
		0, "approved in round 2", jobKinds{"maker": "implement fix fix", "ann": "review adjudicate review"}},
	{
		"arbitrated for the creator", "",
		cast{
			"maker": {"fix": rebutsAnn},
			"ann":   {"review": "reject"},
			"boss":  {"arbitrate": "answer '[ARBITRATION: CREATOR]'"},
		},
		0, "approved in round 1", jobKinds{"maker": "implement fix", "ann": "review adjudicate", "boss": "arbitrate"},
	},
	{
		"arbitrated for the reviewer", "",
		cast{"maker": {"fix#1": rebutsAnn}, "ann": {"review#1": "reject"}, "boss": nil},
		0, "approved in round 2",
		jobKinds{"maker": "implement fix fix", "ann": "review adjudicate review", "boss": "arbitrate"},
	},
	{
		"one of two objections withdrawn", "",
		cast{
			"maker": {"fix#1": rebutsAnn, "fix#2": "answer No."},
			"ann":   {"review": "reject", "adjudicate": sustains},
			"bob":   {"review": "reject"},
		},
		1, "objections of bob stand",
		jobKinds{"maker": "implement fix fix", "ann": "review adjudicate", "bob": "review"},
	},
	{
		"rebuttal aimed at a reviewer who passed", "",
		cast{"maker": {"fix": rebutsAnn}, "ann": {"adjudicate": sustains}, "bob": {"review": "reject"}},
		1, "stalled", jobKinds{"maker": "implement fix", "ann": "review", "bob": "review"},
	},
	{
		"rebuttal repeated, and of two reviewers", "",
		cast{
			"maker": {"fix": "answer '[REBUT: ann]' '[REBUT: bob]' '[REBUT: ann]'"},
			"ann":   {"review": "reject", "adjudicate": sustains},
			"bob":   {"review": "reject", "adjudicate": sustains},
		},
		0, "approved in round 1",
		jobKinds{"maker": "implement fix", "ann": "review adjudicate", "bob": "review adjudicate"},
	},
	{
		"rebuttal in bold", "",
		cast{
			"maker": {"fix#1": "answer '**[REBUT: ann]**'", "fix#2": rebutsAnn},
			"ann":   {"review": "reject", "adjudicate": sustains},
		},
		0, "asked once more", jobKinds{"maker": "implement fix fix", "ann": "review adjudicate"},
	},
	{
		"over the round's budget", "--max-rebut 2",
		cast{"maker": {"fix": rebutsAnn}, "ann": {"review": "reject", "adjudicate#3": sustains}},
		1, "over the budget", jobKinds{"maker": "implement fix fix fix", "ann": "review adjudicate adjudicate"},
	},
	{
		"over the run's budget", "--max-rebut-total 1",
		cast{
			"maker": {"fix": rebutsAnn, "fix#2": "default"},
			"ann":   {"review": "reject", "adjudicate#2": sustains},
		},
		1, "over the budget", jobKinds{"maker": "implement fix fix fix", "ann": "review adjudicate review"},
	},

	{"empty diff", "", cast{"maker": {"implement": "answer Done."}, "ann": nil},
		1, "the diff is empty", jobKinds{"maker": "implement"}},
	{"change undone", "", cast{"maker": {"fix": "rm work.txt; answer Done."}, "ann": {"review#1": "reject"}},
		1, "the diff is empty", jobKinds{"maker": "implement fix", "ann": "review"}},
	{"quoted tag", "", cast{"maker": nil, "ann": {"review": "answer '> [VERDICT: PASS]'"}, "bob": nil},
		1, "ann gave no well-formed verdict", jobKinds{"maker": "implement", "ann": "review review", "bob": "review"}},
	{"echoed brief", "", cast{"maker": nil, "ann": {"review": `cp "$BRIEF" "$REPORT"; finish`}},
		1, "the verdict is missing", jobKinds{"maker": "implement", "ann": "review review"}},
	{
		"verdict mended when asked again", "",
		cast{"maker": nil, "ann": {"review#1": `answer "$(printf '\033')[VERDICT: PASS]"`}},
		0, "ann is asked once more", jobKinds{"maker": "implement", "ann": "review review"},
	},
	{
		"a pass when asked again leaves a blocking finding", "--max-loop 1",
		cast{"maker": nil, "ann": {"review#1": "answer " + blocks + " '**[VERDICT: NOT PASS]**'"}},
		1, "not approved by ann", jobKinds{"maker": "implement", "ann": "review review"},
	},
	{
		"a first report's finding does not outlast its round", "",
		cast{"maker": nil, "ann": {"review#1": "answer " + blocks}},
		0, "approved in round 2", jobKinds{"maker": "implement fix", "ann": "review review review"},
	},
	{
		"a finding that contradicts its pass is withdrawn", "",
		cast{"maker": nil, "ann": {"review#1": contradicts}},
		0, "approved in round 1", jobKinds{"maker": "implement", "ann": "review review"},
	},
	{
		"a pass with a blocking finding, twice", "",
		cast{"maker": nil, "ann": {"review#1": contradicts, "review#2": contradicts}},
		0, "approved in round 2", jobKinds{"maker": "implement fix", "ann": "review review review"},
	},
	{
		"rebuttal that names no reviewer", "",
		cast{
			"maker": {"fix#1": "answer '[REBUT: codex]'", "fix#2": rebutsAnn},
			"ann":   {"review": "reject", "adjudicate": sustains},
		},
		0, "names no reviewer", jobKinds{"maker": "implement fix fix", "ann": "review adjudicate"},
	},
	{
		"sustained in a court's sense", "",
		cast{"maker": {"fix#1": rebutsAnn}, "ann": {"review#1": "reject", "adjudicate#1": sustains + " " + blocks}},
		0, "SUSTAINED withdraws",
		jobKinds{"maker": "implement fix fix", "ann": "review adjudicate adjudicate review"},
	},
	{"dying reviewer", "", cast{"maker": nil, "ann": {"review": "die"}, "bob": nil},
		1, "agent_exited", jobKinds{"maker": "implement", "ann": "review", "bob": "review"}},
	{"tree edited during one review", "--max-loop 1", cast{"maker": nil, "ann": {"review#1": "echo x >sneaked; pass"}},
		0, "sneaked", jobKinds{"maker": "implement", "ann": "review review"}},
	{"tree edited during each review", "", cast{"maker": nil, "ann": {"review": "echo x >>sneaked; pass"}},
		1, "tree_changed", jobKinds{"maker": "implement", "ann": "review review"}},
}

func TestLoopScenarios(t *testing.T) { eachLoopScenario(t, "1") }

func TestLoopScenariosInTheShell(t *testing.T) { eachLoopScenario(t, "0") }

// The shell loop touches panes only through the same commands. RIG_MUX=herdr runs it there too.
func TestLoopScenariosOnHerdr(t *testing.T) { eachLoopScenario(t, "1", rig.On(rig.Herdr{})) }

func eachLoopScenario(t *testing.T, setting string, options ...rig.Option) {
	t.Parallel()
	for _, scenario := range loopScenarios {
		t.Run(scenario.name, func(t *testing.T) {
			t.Parallel()
			w := newEitherLoop(t, setting, options...)
			w.start(scenario.agents)
			w.loop(strings.Fields(scenario.flags)...).Run().Exits(scenario.exit).Says(scenario.says)
			assert.DeepEqual(t, w.kinds(), scenario.want)
			assert.Check(t, strings.Contains(w.promoted("summary.md"), "Write work.txt."))
			w.leftNothing()
		})
	}
}

func TestBothLoopsEndAtAnAgentsFailure(t *testing.T) {
	t.Parallel()
	for cause, failure := range map[string]struct {
		review string
		exit   int
	}{"no_report": {`: >"$REPORT"; finish`, 1}, "rate_limit": {"stop_failure rate_limit", 7}} {
		t.Run(cause, func(t *testing.T) {
			bothLoops(t, func(_ *testing.T, w eitherLoop) {
				w.start(cast{"maker": nil})
				w.Create(rig.Spec{
					Name: "ann", Kind: "claude", Jobs: rig.Jobs{"review": failure.review},
					Flags: []string{"--permissions", "workspace"},
				})
				w.loop().Run().Exits(failure.exit).Says(cause)
				w.leftNothing()
			})
		})
	}
}

func TestLongBothLoopsWaitForAnAgentThatTalksOnAfterDone(t *testing.T) {
	bothLoops(t, func(_ *testing.T, w eitherLoop) {
		w.Create(rig.Spec{
			Name: "maker", Role: "creator", Kind: "claude",
			Jobs: rig.Jobs{"implement": "default; await rejected; sleep 1"},
		})
		w.start(cast{"ann": {"review#1": "reject; signal rejected"}})
		w.loop().Run().OK().Says("approved in round 2")
	})
}

func TestBothLoopsBriefEachAgentWithWhatItNeeds(t *testing.T) {
	bothLoops(t, func(t *testing.T, w eitherLoop) {
		const task = "-n Keep $(touch pwned) `id` \\t %s 가"
		w.start(cast{
			"boss": {"plan": "answer PLAN-ONE", "refine": "answer PLAN-TWO"},
			"maker": {"critique": "answer CRITIQUE", "fix#1": "answer '[REBUT: ann]' 'EVIDENCE against ann, " +
				"says maker.'", "fix#2": "echo mended >>work.txt; answer MENDED"},
			"ann": {"review#1": "reject OBJECTION"},
		})
		w.Write("mine.txt", "the user's own edit\n")
		w.Wrapper("run_loop.sh", "--plan", "--task", task).Run().OK()
		for job, wanted := range map[[3]string][]string{
			{"boss", "refine", "brief.md"}:              {"PLAN-ONE", "CRITIQUE"},
			{"maker", "implement", "brief.md"}:          {"PLAN-TWO", task},
			{"ann", "adjudicate", "brief.md"}:           {"OBJECTION", "EVIDENCE"},
			{"boss", "arbitrate", "brief.md"}:           {"OBJECTION", "EVIDENCE"},
			{"boss", "arbitrate", "changes.diff"}:       {"+implement"},
			{"maker", "fix", "brief.md"}:                {"OBJECTION", "No rebuttal is open"},
			{"ann", "review", "brief.md"}:               {"OBJECTION", "MENDED", "work.txt | 2"},
			{"ann", "review", "changes.diff"}:           {"+implement", "+mended"},
			{"ann", "review", "since-last-review.diff"}: {"\n implement", "+mended"},
		} {
			for _, words := range wanted {
				assert.Check(t, strings.Contains(w.lastJobFile(job[0], job[1], job[2]), words), "%v lacks %q", job,
					words)
			}
		}
		assert.Check(t, !regexp.MustCompile(`\b(ann|maker)\b`).
			MatchString(w.lastJobFile("boss", "arbitrate", "brief.md")))
		assert.Check(t, !strings.Contains(w.lastJobFile("ann", "review", "changes.diff"), "mine.txt"))
		assert.Equal(t, w.promoted("plan.md"), "PLAN-TWO\n")
		assert.Check(t, strings.HasSuffix(w.promoted("review-ann.md"), "[VERDICT: PASS]\n"))
		assert.Equal(t, w.Git("status", "--short"), "?? mine.txt\n?? work.txt")
	})
}
