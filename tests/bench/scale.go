package main

import (
	"fmt"
	"strings"
	"time"

	"multi-agent-mux/tests/rig"
)

func status(b bench) {
	small, large := teamOf(b, 3), teamOf(b, 100)
	large.Mam("job", "submit", "--agent-session", "agent-0", "--prompt", "Work.").Run().OK()
	first := large.Jobs()[0].ID
	stored := large.Read(large.JobFile(first, "job.json"))
	for i := range 10_000 {
		id := fmt.Sprint(first, "-", i)
		large.Write(large.JobFile(id, "job.json"), strings.ReplaceAll(stored, first, id))
	}
	timed := func(w *rig.World) func() time.Duration {
		return func() time.Duration { return w.Mam("status").Run().OK().Took }
	}
	took := alternate(101, timed(small), timed(large))
	ratioRow("`status`, 100 agents and 10,000 old jobs, median of 101", took[1].median(), "that of 3 agents",
		took[0].median(), 3)

	large.Intercept("tmux", `echo >>"$HOME/calls"`, "")
	large.Mam("status").Run().OK()
	calls := strings.Count(large.Read(large.Home+"/calls"), "\n")
	row("Its multiplexer calls", fmt.Sprint(calls), "1 per server", calls == 1)
}

func teamOf(b bench, size int) *rig.World {
	w := rig.New(b, rig.On(rig.Tmux{}))
	for i := range size {
		b.start(w, fmt.Sprint("agent-", i), "reviewer")
	}
	return w
}

// snapshot times a new process on a tree that has changed, so that nothing is remembered.
func snapshot(b bench) {
	w := rig.New(b)
	b.start(w, "maker", "creator")
	for i := range 100_000 {
		w.Write(fmt.Sprintf("src/%d/%d/%d.txt", i/2500, i/50, i), fmt.Sprintln(i%1000))
	}
	w.Commit("Many files")
	took := alternate(11, func() time.Duration {
		w.Write("src/0/0/0.txt", time.Now().String())
		w.Write("new.txt", time.Now().String())
		return w.Command("git", "status").Run().OK().Took
	}, func() time.Duration {
		return w.Mam("snapshot", "take", "--session", "maker").Run().OK().Took
	})
	ratioRow("A snapshot of 100,000 files, median of 11", took[1].median(), "`git status`", took[0].median(), 3)
}
