package main

import (
	"fmt"
	"strings"
	"time"

	"multi-agent-mux/tests/rig"
)

// worktreeRuns times whole commands: making the worktree, starting its agents, the run, the commit and the stop.
func worktreeRuns(b bench) {
	w := rig.New(b, rig.On(rig.Tmux{}))
	b.start(w, "maker", "creator", "-takes=2s")
	b.start(w, "ann", "reviewer", "-takes=2s")
	branches := 0
	atOnce := func(count int) func() time.Duration {
		return func() time.Duration {
			started := time.Now()
			var runs []*rig.Process
			for range count {
				branches++
				runs = append(runs, w.Mam("loop", "--worktree", fmt.Sprint("b", branches), "Work.").Start())
			}
			for _, run := range runs {
				run.Wait().OK()
			}
			return time.Since(started)
		}
	}
	took := alternate(3, atOnce(1), atOnce(4))
	ratioRow("Four `--worktree` runs at once, with turns of 2 s, median of 3", took[1].median(),
		"one", took[0].median(), 1.25)
}

func history(b bench) {
	small, large := withRuns(b, 300), withRuns(b, 3000)
	for _, command := range []string{"runs", "status"} {
		timed := func(w *rig.World) func() time.Duration {
			return func() time.Duration { return w.Mam(command).Run().OK().Took }
		}
		took := alternate(31, timed(small), timed(large))
		ratioRow("`"+command+"` with 3,000 runs, median of 31", took[1].median(), "that with 300", took[0].median(), 2)
	}
}

// withRuns copies the state and the export of one real run.
func withRuns(b bench, count int) *rig.World {
	w := rig.New(b, rig.On(rig.Tmux{}))
	b.start(w, "maker", "creator")
	b.start(w, "ann", "reviewer")
	var first struct{ Run string }
	w.Mam("loop", "--commit", "--json", "Work.").Run().OK().JSON(&first)
	index := w.Read(".mam/runs/index.ndjson")
	for _, file := range []string{".mam/runs/%s/state.json", ".agents/reports/%s/run.json"} {
		stored := w.Read(fmt.Sprintf(file, first.Run))
		for i := 2; i <= count; i++ {
			id := fmt.Sprintf("%s%06x", first.Run[:len(first.Run)-6], i)
			w.Write(fmt.Sprintf(file, id), strings.ReplaceAll(stored, first.Run, id))
			if strings.HasSuffix(file, "state.json") {
				index += fmt.Sprintf(`{"sequence":%d,"run":%q}`+"\n", i, id)
			}
		}
	}
	w.Write(".mam/runs/index.ndjson", index)
	if listed := strings.Count(w.Mam("runs", "--limit", "0").Run().OK().Stdout, "approved"); listed != count {
		b.Fatalf("%d of %d runs are listed", listed, count)
	}
	return w
}
