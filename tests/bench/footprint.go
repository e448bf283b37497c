package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/shirou/gopsutil/v4/process"

	"multi-agent-mux/tests/rig"
)

const memoryGoal = 60e6

// waiting runs the loop on a terminal, so that the live view is counted.
func waiting(b bench) {
	const span = 30 * time.Second
	w := rig.New(b)
	w.Create(rig.Spec{
		Name: "maker", Role: "creator", Kind: "claude", Jobs: rig.Jobs{"implement": "signal working; hang"},
	})
	b.start(w, "ann", "reviewer")
	cmd := w.Wrapper("run_loop.sh", "--task", "Work.").With("TERM=xterm-256color").Cmd
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	w.Must(err)
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	w.Await("working")
	loop := &process.Process{Pid: int32(cmd.Process.Pid)}
	percent, err := loop.Percent(span)
	w.Must(err)
	memory, err := loop.MemoryInfo()
	w.Must(err)
	w.Must(cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	row("A loop that waits 30 s for an agent, with the live view",
		fmt.Sprintf("%.2f %% of a core, %s", percent, mb(memory.RSS)),
		"0.5 %, 30 MB", percent < 0.5 && memory.RSS < 30e6)
}

func hugeDiff(b bench) {
	peak, brief, diff := reviewOf(b, 200)
	_, smallBrief, _ := reviewOf(b, 25)
	row("A loop over a diff of "+mb(diff), mb(peak), "60 MB", peak < memoryGoal)
	row("Its review brief", fmt.Sprintf("%d bytes; %d for an eighth of the diff", brief, smallBrief), "does not grow",
		brief < smallBrief+100)
}

// reviewOf runs a loop whose creator adds files of 1 MB.
func reviewOf(b bench, files int) (peak, brief, diff uint64) {
	w := rig.New(b)
	w.Create(rig.Spec{Name: "maker", Role: "creator", Jobs: rig.Jobs{"implement": fmt.Sprintf(
		`for i in $(seq %d); do seq -f "line %%.0f of file $i" 100000 | head -c 1000000 >file$i.txt; done; `+
			`answer Done.`, files)}})
	ann := w.Create(rig.Spec{Name: "ann"})
	run := w.Wrapper("run_loop.sh", "--task", "Work.").Start()
	peak = run.PeakMemory(func() {})
	run.Wait().OK()
	size := func(name string) uint64 {
		info, err := os.Stat(w.JobFile(ann.Job(1).ID, name))
		w.Must(err)
		return uint64(info.Size())
	}
	return peak, size("brief.md"), size("changes.diff")
}

// hugeTranscript grows the transcript during a job, so that all of it must be read for the job's tokens.
func hugeTranscript(b bench) {
	w := rig.New(b)
	maker := w.Create(rig.Spec{
		Name: "maker", Role: "creator", Kind: "claude", Jobs: rig.Jobs{"task": "signal working; await grown; default"},
	})
	job := maker.Submit("Work.", "--json").Start()
	w.Await("working")
	found, _ := filepath.Glob(w.Home + "/.claude/projects/*/*.jsonl")
	transcript, err := os.OpenFile(found[0], os.O_WRONLY|os.O_APPEND, 0)
	w.Must(err)
	const answers = 100_000
	for i := range answers {
		_, err = fmt.Fprintf(transcript,
			`{"type":"assistant","timestamp":%q,"message":{"id":"msg_%024d","usage":{"output_tokens":1},`+
				`"content":[{"type":"text","text":"%s"}]}}`+"\n",
			time.Now().Format(time.RFC3339Nano), i, strings.Repeat("x", 1e9/answers))
		w.Must(err)
	}
	w.Must(transcript.Close())
	peak := job.PeakMemory(func() { w.Signal("grown") })
	var ended struct{ Tokens int }
	if job.Wait().OK().JSON(&ended); ended.Tokens < answers {
		b.Fatalf("only %d tokens were counted", ended.Tokens)
	}
	row("A job whose turn writes 1 GB of transcript", mb(peak), "60 MB", peak < memoryGoal)
}
