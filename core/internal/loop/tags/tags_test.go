package tags_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/loop/tags"
)

const (
	pass   = "[VERDICT: PASS]\n"
	reject = "[VERDICT: NOT PASS]\n"
)

type example struct {
	Name, Report, Verdict string
	WellFormed            bool `json:"well_formed"`
}

func examples(t testing.TB) []example {
	data, err := os.ReadFile("../../../../tests/data/verdicts.json")
	assert.NilError(t, err)
	var all []example
	assert.NilError(t, json.Unmarshal(data, &all))
	assert.Assert(t, len(all) > 0)
	return all
}

func TestVerdictExamples(t *testing.T) {
	for _, c := range examples(t) {
		passed, problem := tags.Parse(c.Report).Verdict()
		assert.Check(t, passed == (c.Verdict == "PASS"), c.Name)
		assert.Check(t, (problem == "") == c.WellFormed, "%s: %q", c.Name, problem)
	}
}

func TestMalformedVerdictsNameTheirCause(t *testing.T) {
	for report, cause := range map[string]string{
		" \n\t\n":                              "empty",
		"## Verdict\nfine\n":                   "missing",
		"# notes\n\n```\n" + pass + "```\n":    "missing",
		"fine\r```\r" + pass + "```\r":         "missing",
		"- a\n\n  ```\n  " + pass + "  ```\n":  "missing",
		"<details>\n```\n\n" + pass + "```\n":  "left open",
		"<div>\n```\n\n```\n" + pass:           "left open",
		"- ```\n" + pass:                       "left open",
		"> ```\n" + pass:                       "left open",
		"```\n    ```\n" + pass:                "left open",
		"```\n``` x\n" + pass:                  "left open",
		pass + "```\n":                         "left open",
		pass + "===\n":                         "not the last",
		pass + "[ESCALATE: PLANNER]\n":         "not the last",
		pass + "<!--\nbut\n-->\n":              "not the last",
		"> End with:\n" + pass:                 "continues the quote",
		"- > - End with:\n" + pass:             "continues the quote",
		"End with:\n    " + pass:               "indented",
		" \t" + pass:                           "indented",
		"<!--\n\n" + pass:                      "HTML",
		"<pre>\n\n" + pass:                     "HTML",
		"# " + pass:                            "decorated",
		"- " + pass:                            "decorated",
		"`[VERDICT: PASS]`\n":                  "decorated",
		"VERDICT: PASS\n":                      "decorated",
		"[VERDICT:PASS]\n":                     "decorated",
		"[VERDICT: PASS].\n":                   "decorated",
		"[VERDICT: MAYBE]\n":                   "unknown",
		"[VERDICT: PASS] if you add a test\n":  "more than the tag",
		pass + reject:                          "disagree",
		"**[VERDICT: NOT PASS]**\n\n" + pass:   "disagree",
		"[VERDICT: FAIL]\n\n" + pass:           "disagree",
		"> a\n" + reject + "\n" + pass:         "disagree",
		strings.Repeat("> ", 99) + "\n" + pass: "too deeply",
	} {
		passed, problem := tags.Parse(report).Verdict()
		assert.Check(t, !passed && strings.Contains(problem, cause), "%q: %q", report, problem)
	}
}

func TestOrdinaryMarkdownPasses(t *testing.T) {
	for _, report := range []string{
		"- tests pass\n- no leaks\n" + pass,
		"## Verdict\n" + pass,
		"Fine.\r[VERDICT: PASS]\r",
		"   " + pass,
		"Last round:\n\n> " + reject + "\n" + pass,
		"1. Ran:\n\n    ```\n    " + reject + "    ```\n\n" + pass,
		"> ```\n> x\n> ```\n" + pass,
		"<details>\n<summary>log</summary>\n```\nok\n```\n</details>\n\n" + pass,
		"```code``` in a sentence is no fence.\n" + pass,
		"[VERDICT: NOT PASS] was last round's; it is fixed.\n\n" + pass,
	} {
		passed, problem := tags.Parse(report).Verdict()
		assert.Check(t, passed, "%q: %q", report, problem)
	}
}

func TestOtherTags(t *testing.T) {
	const sustained, creator = "[ADJUDICATION: SUSTAINED]\n", "[ARBITRATION: CREATOR]\n"
	for tag, has := range map[string]func(tags.Report) bool{
		"[ESCALATE: PLANNER]\n": tags.Report.Escalates, "[QUESTION]\n": tags.Report.Asks,
		sustained: tags.Report.Sustained, creator: tags.Report.CreatorWins,
	} {
		assert.Check(t, has(tags.Parse("Before.\n"+tag+"After.\n")), tag)
		assert.Check(t, has(tags.Parse(tag+"---\n")), tag)
		for _, report := range []string{"", "> " + tag, "> a\n" + tag, "    " + tag, "See " + tag, strings.ToLower(tag),
			"```\n" + tag + "```\n", "~~~\n" + tag, "<!--\n" + tag + "-->\n"} {
			assert.Check(t, !has(tags.Parse(report)), report)
		}
	}
	assert.Check(t, !tags.Parse(sustained+"[ADJUDICATION: OVERRULED]\n").Sustained())
	assert.Check(t, !tags.Parse("**[ARBITRATION: REVIEWER]**\n"+creator).CreatorWins())
	assert.Check(t, !tags.Parse("- ```\n"+sustained).Sustained())
	for _, objection := range []string{"[FINDING: blocking] a.go:3 It still leaks.\n\n", reject} {
		ruling := tags.Parse(objection + sustained)
		assert.Check(t, !ruling.Sustained() && ruling.SustainsItself(), objection)
	}
	assert.Check(t, tags.Parse("[FINDING: minor] a.go:3 The name is long.\n\n"+sustained).Sustained())
}

func TestRebuttals(t *testing.T) {
	report := "[REBUT: rev-2]\nno\n[REBUT: Rev.1]\n[REBUT: rev-2]\n[REBUT: ]\n[REBUT: <reviewer>]\n\n> [REBUT: c]\n\n" +
		"[REBUT: 검토]\n"
	assert.DeepEqual(t, tags.Parse(report).Rebuttals(), []string{"rev-2", "Rev.1", "검토"})
}

func TestNearMiss(t *testing.T) {
	names := []string{"REBUT", "ESCALATE", "QUESTION"}
	for _, report := range []string{
		"**[REBUT: a]**", "[rebut: a]", "[REBUT: a] it is bounded", "[REBUT: a, b]", "REBUT: a",
		"> it leaks\n[REBUT: a]", "## [ESCALATE: PLANNER]", "[ESCALATE]", "[QUESTION] Which database?",
		"[QUESTION: which?]",
	} {
		assert.Check(t, tags.Parse(report).NearMiss(names...) != "", report)
	}
	for _, report := range []string{
		"[REBUT: a]", "I could write [REBUT: a].", "> [REBUT: a]", "```\n[rebut: a]\n```", "## Question",
		"Question: why?", "[question](https://example.com)", "**[VERDICT: PASS]**",
	} {
		assert.Check(t, tags.Parse(report).NearMiss(names...) == "", report)
	}
}
