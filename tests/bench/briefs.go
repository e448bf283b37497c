package main

import (
	"fmt"

	"multi-agent-mux/tests/rig"
)

// briefGrowth has a reviewer raise a new finding in each round, and the arbiter uphold it against a rebuttal.
func briefGrowth(b bench) {
	const rounds, roomPerRound = 10, 500
	const explanation = `"$(seq -f 'Line %.0f of a long explanation.' 100)"`
	w := rig.New(b)
	w.Create(rig.Spec{Name: "boss", Role: "planner", Jobs: rig.Jobs{
		"arbitrate": "answer 'The fault is real.' '[ARBITRATION: REVIEWER]'",
	}})
	w.Create(rig.Spec{Name: "maker", Role: "creator", Jobs: rig.Jobs{
		"fix": `echo "$JOB" >>work.txt; answer '[REBUT: ann]' ` + explanation,
	}})
	ann := w.Create(rig.Spec{Name: "ann", Jobs: rig.Jobs{
		"review": `answer "[FINDING: blocking] work.txt:1 Fault $COUNT." ` + explanation + ` '[VERDICT: NOT PASS]'`,
	}})
	w.Mam("loop", "--task", "Work.", "--max-loop", fmt.Sprint(rounds)).Run().Exits(1)
	var sizes []int
	for _, job := range ann.Jobs() {
		if job.Kind == "review" {
			sizes = append(sizes, len(w.Read(w.JobFile(job.ID, "brief.md"))))
		}
	}
	perRound := (sizes[rounds-1] - sizes[1]) / (rounds - 2)
	row("A review brief in round 10, with a finding and a ruling in each round",
		fmt.Sprintf("%d bytes; %d in round 2, so %d a round", sizes[rounds-1], sizes[1], perRound),
		fmt.Sprintf("%d bytes a round", roomPerRound), perRound <= roomPerRound)
}
