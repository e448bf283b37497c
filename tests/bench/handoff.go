package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"multi-agent-mux/tests/rig"
)

func submit(b bench) {
	w := rig.New(b, rig.On(rig.Tmux{}))
	b.start(w, "maker", "creator")
	took := alternate(500, func() time.Duration {
		return w.Tmux("display-message", "-p", "").Run().OK().Took +
			w.Command(b.program("nothing")).Run().Took + w.Command(b.program("nothing")).Run().Took
	}, func() time.Duration {
		return w.Wrapper("multi-agent-mux-delegate-job", "submit", "--agent-session", "maker", "--prompt", "Work.").
			Run().OK().Took
	})
	ratioRow("`submit`, median of 500", took[1].median(), "the floor", took[0].median(), 8)
	ratioRow("`submit`, 99th percentile", took[1].percentile(99), "the floor", took[0].median(), 20)
}

func wholeRuns(b bench) {
	for _, run := range []struct {
		name  string
		picky bool
		times int
		goal  float64
	}{{"clean", false, 31, 1}, {"one fix round", true, 11, 0.07}} {
		measure := fmt.Sprintf("`run_loop.sh`, two reviewers, %s, median of %d", run.name, run.times)
		if os.Getenv("RALPHEX_BIN") == "" {
			fmt.Printf("| %s | %s | needs RALPHEX_BIN | |\n", measure,
				ms(alternate(run.times, ownRun(b, run.picky))[0].median()))
			continue
		}
		took := alternate(run.times, ownRun(b, run.picky), peerRun(b, run.picky))
		ratioRow(measure, took[0].median(), "ralphex", took[1].median(), run.goal)
	}
}

func ownRun(b bench, picky bool) func() time.Duration {
	w := rig.New(b)
	b.start(w, "maker", "creator")
	b.start(w, "ann", "reviewer", fmt.Sprint("-picky=", picky))
	b.start(w, "bob", "reviewer")
	ending := map[bool]string{false: "approved in round 1", true: "approved in round 2"}[picky]
	return func() time.Duration {
		defer w.Commit("Work")
		return w.Wrapper("run_loop.sh", "--task", "Work.").Run().OK().Says(ending).Took
	}
}

// peerRun has ralphex's default settings, but for its agents and for leaving the plan where it is.
func peerRun(b bench, picky bool) func() time.Duration {
	w := rig.New(b, rig.Bare())
	config := filepath.Join(w.Home, ".config", "ralphex", "config")
	w.Write(config, fmt.Sprintf("claude_command = %s\ncodex_command = %[1]s\nmove_plan_on_completion = false\n",
		b.program("peer")))
	w.Git("checkout", "-qb", "work")
	ending := "implement\n"
	if picky {
		w.Setenv("PEER_PICKY", "1")
		ending = "fix\n"
	}
	return func() time.Duration {
		w.Write("plan.md", "# Plan\n\n### Task 1: Work\n\n- [ ] Work.\n")
		w.Write("work.txt", time.Now().String())
		w.Commit("Plan")
		result := w.Command(os.Getenv("RALPHEX_BIN"), "plan.md").Run().OK()
		if w.Read("work.txt") != ending {
			b.Fatalf("ralphex did not get as far as %q: %s", ending, result)
		}
		return result.Took
	}
}

// fanOut times the whole of `mam review`, which is one round with its start and its end.
func fanOut(b bench) {
	w := rig.New(b)
	for i := range 16 {
		b.start(w, fmt.Sprint("reviewer-", i), "reviewer", "-takes=1s")
	}
	w.Write("work.txt", "A change.\n")
	took := alternate(9, func() time.Duration { return w.Mam("review", "--again").Run().OK().Took })[0].median()
	row("A round of 16 reviewers that take 1 s each, median of 9", ms(took), "1250 ms", took <= 1250*time.Millisecond)
}
