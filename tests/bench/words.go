package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"

	"multi-agent-mux/tests/rig"
)

// The yardstick is what reviewWords gives for the same rules in a long wording, with an onboarding job.
var (
	//go:embed testdata/long-once.txt
	longOnce string
	//go:embed testdata/long-review.txt
	longReview string
)

func reviewTokens(b bench) {
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	encoding, err := tiktoken.GetEncoding("o200k_base")
	if err != nil {
		b.Fatalf("%v", err)
	}
	count := func(words string) int { return len(encoding.EncodeOrdinary(words)) }
	once, review := reviewWords(b)
	short, long := count(once+review), count(longOnce+longReview)
	row("Tokens of MAM's own words in an agent's first review",
		fmt.Sprintf("%d, %.2f times the long wording (%d); the job's line and brief alone have %d (%d)",
			short, float64(short)/float64(long), long, count(review), count(longReview)),
		"0.67 times", 3*short <= 2*long)
}

// reviewWords is all that MAM says to a default claude reviewer in a first `mam up` and a clean loop with a verify
// command: what it says once for each conversation, and what it says for the review.
func reviewWords(b bench) (once, review string) {
	w := rig.New(b)
	w.AddTools("bwrap", "socat")
	w.Link("claude", w.ScriptedAgent)
	w.Write(".mam.yaml", "loop: {verify: test -s work.txt}\nagents:\n"+
		"- {name: maker, kind: claude, role: creator}\n- {name: ann, kind: claude, role: reviewer}\n")
	w.Commit("Add the team")
	w.Agent(rig.Spec{Name: "maker"})
	ann := w.Agent(rig.Spec{Name: "ann"})
	w.Mam("up", "--trust").Run().OK()
	w.Mam("loop", "--task", "Work.").Run().OK()

	for _, arg := range ann.Launch().Args {
		if filepath.Base(arg) == "instructions.md" {
			once += w.Read(arg) + "\n"
		}
	}
	for i, job := range ann.Jobs() {
		said := ann.Lines()[i] + "\n" + w.Read(w.JobFile(job.ID, "brief.md"))
		// Random names would make the count vary.
		said = strings.ReplaceAll(said, job.ID, "20260314-101502347-5c1f9e")
		if job.Kind == "review" {
			review += said
		} else {
			once += said
		}
	}
	own := func(said string) string {
		return strings.ReplaceAll(quoted.ReplaceAllString(said, "```text\n```"), w.Repo, "/home/ann/project")
	}
	return own(once), own(review)
}

// quoted matches what a brief passes on from the user, the creator and git.
var quoted = regexp.MustCompile("(?s)```text\n.*?\n```")
