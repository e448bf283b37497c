package soak

import (
	"slices"
	"strings"

	"multi-agent-mux/tests/rig"
)

// ledger is what the person has done, and has been promised.
type ledger struct {
	// start is the commit on which the day began.
	start  string
	pulled bool
	// written has the person's lines. It is true for one that a run may have taken for its own, and so parked.
	written map[string]bool
	// watched is set while that holds for a new line.
	watched bool
	// late are the lines that the person has brought in since the last command began.
	late []string
	// committed gives the branch on which the person has committed a line.
	committed map[string]string
	discarded map[string]bool
	// due gives the branches on one of which a task's work must be, by MAM's word.
	due map[string][]string
	// redone tasks have been landed or brought back, which may take a second commit or a job for a conflict.
	redone map[string]bool
	// gated are the commits that a reviewing hook has let through.
	gated map[string]string
	// deadPanes is set if MAM's state was deleted while a dead agent's pane was open. Only live ones are found again.
	deadPanes bool
	// restored is set if herdr's server has died. It brings its panes back as shells, also those of agents that MAM
	// has dismissed meanwhile.
	restored bool
	// judged are the commits that have been found approved.
	judged map[string]bool
}

func newLedger() ledger {
	return ledger{
		written: map[string]bool{}, committed: map[string]string{}, discarded: map[string]bool{},
		due: map[string][]string{}, redone: map[string]bool{}, gated: map[string]string{}, judged: map[string]bool{},
	}
}

type diary []entry

func diaryOf(w *rig.World) string { return w.Dir + "/agents/diary" }

func readDiary(w *rig.World) (entries diary) {
	for line := range strings.Lines(w.Read(diaryOf(w))) {
		if fields := strings.Fields(line); len(fields) >= 4 && strings.HasSuffix(line, "\n") {
			entries = append(entries, entry{fields[0], fields[1], fields[2], fields[3], fields[4:]})
		}
	}
	return entries
}

func (d *day) readDiary() diary { return readDiary(d.World) }

func (entries diary) count(tally *counts) {
	for _, e := range entries {
		switch {
		case e.what == "formatted":
			tally.Add("A hook in MAM's commit", e.detail[0])
		case e.what == "asked" && strings.HasSuffix(e.who, "-stand-in"):
			tally.Add("Jobs of a day", e.kind+", for a stand-in")
		case e.what == "asked":
			tally.Add("Jobs of a day", e.kind+", "+e.detail[1])
		}
	}
}

func (entries diary) jobsFor(tasks []string) (jobs int) {
	for _, e := range entries {
		if e.what == "asked" && slices.Contains(tasks, e.detail[0]) {
			jobs++
		}
	}
	return jobs
}

// work lists the lines that agents have written in jobs which they answered.
func (entries diary) work() (lines []string) {
	byJob := map[string]string{}
	for _, e := range entries {
		if e.what == "edited" {
			byJob[e.job] = e.detail[0]
		} else if e.what == "answered" && byJob[e.job] != "" {
			lines = append(lines, byJob[e.job])
		}
	}
	return lines
}
