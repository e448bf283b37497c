package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"multi-agent-mux/tests/rig"
)

const (
	checkpointFile = ".mam/loop-checkpoint.json"
	// maxAttempts is far more than the faults of a scenario can use up.
	maxAttempts = 40
)

func TestLoop(t *testing.T) {
	eachSeed(t, size{short: 6, per1000: 200}, func(t *testing.T, random *rand.Rand) {
		r := newRun(t, drawScenario(random))
		tally.Add(runsGroup, "loop with unruly agents")
		for _, violation := range r.play() {
			t.Error(violation)
		}
	})
}

// run is a person who starts a loop, suffers its faults and resumes it.
type run struct {
	*rig.World
	scenario
	t      *testing.T
	tally  *counts
	agents []*rig.Agent
	// upsets are the spans of time in which a strike may rightly have ended a job.
	upsets [][2]time.Time
	// rounds and timeout are what the next attempt allows.
	rounds, timeout int
}

func newRun(t *testing.T, s scenario) *run {
	options := []rig.Option{rig.On(s.mux)}
	if !s.wrapper {
		options = append(options, rig.Bare())
	}
	r := &run{World: rig.New(t, options...), scenario: s, t: t, tally: &tally, rounds: 3, timeout: 2}
	r.Setenv("MAM_REAL_ROOT", r.Repo)
	r.Write(diaryOf(r.World), "")
	r.Write("tracked.txt", baseLine+"\n")
	r.Commit("Add the file to work on")
	r.Setenv("TURNS", r.Checkout+"/tests/soak/testdata/turns.sh")
	for _, spec := range s.team {
		for key, turn := range spec.Jobs {
			spec.Jobs[key] = `. "$TURNS"; ` + turn
		}
		r.agents = append(r.agents, r.Create(spec))
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s, %q, %q, %+v; the diary:\n%s", s.mux.Name(), s.flags, s.verify, s.strikes,
				r.Read(diaryOf(r.World)))
		}
	})
	return r
}

// play returns what the oracle has against the run.
func (r *run) play() []string {
	approved := r.seeThrough()
	final := r.tree()
	checkState(r.World)
	stopAll(r.World)
	return r.judge(approved, final)
}

// seeThrough resumes until the run is approved, or rejected by a reviewer who will never pass.
func (r *run) seeThrough() (approved bool) {
	for attempt := range maxAttempts {
		ended, outcome := r.attempt()
		r.t.Logf("attempt %d: %s", attempt+1, ended)
		r.tally.Add("Attempts at a loop run ended as", outcome)
		checkFiles(r.World)
		switch {
		case ended.Code == 0, !r.Exists(checkpointFile) && r.Exists(".agents/reports"): // or killed on its way out
			r.tally.Add("Loop runs", "approved")
			return true
		case outcome == "rejected" && r.stubborn:
			r.tally.Add("Loop runs", "rejected for good")
			return false
		case outcome == "rejected":
			r.rounds++
		case outcome == "refused":
			r.Mam("resume", "--all").Run().OK()
		case strings.Contains(ended.Stderr, "deadline_timeout"):
			r.timeout++
		}
	}
	r.t.Fatalf("the run has not ended after %d attempts", maxAttempts)
	return false
}

func (r *run) command() *rig.Command {
	args := []string{"--json", "--resume", "--note", "Go on.", "--max-loop", fmt.Sprint(r.rounds)}
	if !r.Exists(checkpointFile) {
		args = append([]string{"--json", "--task", "Do the work."}, r.flags...)
	}
	if r.verify != "" {
		args = append(args, "--verify", `. "$TURNS"; `+r.verify)
	}
	if r.timed {
		args = append(args, "--timeout", fmt.Sprint(r.timeout))
	}
	if r.wrapper {
		return r.Wrapper("run_loop.sh", args...)
	}
	return r.Mam(append([]string{"loop"}, args...)...)
}

// attempt runs the loop once, under the next strike. The rig fails it if it hangs.
func (r *run) attempt() (ended rig.Result, outcome string) {
	var printed lineCounter
	command := r.command()
	command.Cmd.Stderr = &printed
	r.note("started")
	runner := command.Start()
	if len(r.strikes) > 0 {
		next := r.strikes[0]
		r.Until("the runner prints or ends", func() bool {
			return !runner.Running() || int(printed.Load()) >= next.lines
		})
		if time.Sleep(next.delay); runner.Running() {
			r.strikes = r.strikes[1:]
			r.strike(next, runner)
		}
	}
	ended = runner.Wait()
	var result struct{ Outcome string }
	_ = json.Unmarshal([]byte(ended.Stdout), &result)
	if result.Outcome == "" {
		result.Outcome = map[int]string{
			-1: "killed", 6: "refused", 129: "interrupted", 130: "interrupted", 143: "interrupted",
		}[ended.Code]
	}
	if result.Outcome == "" || (ended.Code == 0) != (result.Outcome == "approved") && ended.Code != -1 {
		r.t.Fatalf("no outcome, or one that belies the exit code: %s", ended)
	}
	return ended, result.Outcome
}

type lineCounter struct{ atomic.Int64 }

func (c *lineCounter) Write(data []byte) (int, error) {
	c.Add(int64(bytes.Count(data, []byte("\n"))))
	return len(data), nil
}

var blows = []string{
	"runner killed", "runner killed", "runner killed", "runner killed", "runner signalled", "runner signalled",
	"pane closed", "agent killed", "server killed", "runner and agent killed", "power cut",
}

func (r *run) strike(s strike, runner *rig.Process) {
	r.tally.Add("Strikes at a loop run", s.blow)
	r.note("struck", s.blow)
	began, victim := time.Now(), r.agents[s.victim]
	switch s.blow {
	case "runner killed":
		runner.Signal(syscall.SIGKILL)
	case "runner signalled":
		runner.Signal([]syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}[s.lines%3])
	case "pane closed":
		if panes := r.Mux.Panes(r.World); len(panes) > 0 {
			closePane(r.World, panes[s.victim%len(panes)])
		}
	case "agent killed":
		kill(victim.Live()...)
	case "server killed":
		kill(r.Mux.ServerPID(r.World))
	case "runner and agent killed":
		runner.Signal(syscall.SIGKILL)
		time.Sleep(s.pause)
		kill(victim.Live()...)
	case "power cut":
		r.Reboot()
	}
	runner.Wait()
	time.Sleep(s.pause) // the agents work on, unwatched
	if s.blow != "runner killed" {
		r.upsets = append(r.upsets, [2]time.Time{began, time.Now()})
	}
	if s.edit && r.Exists(checkpointFile) {
		r.tally.Add("Strikes at a loop run", "tree edited before resuming")
		line := fmt.Sprint("edit-by-person-", len(r.strikes))
		r.Write(line+".txt", line+"\n")
		r.note("edited", line)
	}
}

func kill(pids ...int) {
	for _, pid := range slices.DeleteFunc(pids, func(pid int) bool { return pid <= 0 }) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// closePane does not mind a pane that has just gone with its agent.
func closePane(w *rig.World, pane string) {
	if w.Mux == (rig.Tmux{}) {
		w.Tmux("kill-pane", "-t", pane).Run()
	} else {
		_, _ = w.Herdr("mam").Try("pane.close", map[string]any{"pane_id": pane})
	}
}

func (r *run) note(what ...string) {
	diary, err := os.OpenFile(diaryOf(r.World), os.O_WRONLY|os.O_APPEND, 0)
	r.Must(err)
	defer diary.Close()
	_, err = fmt.Fprintln(diary, "person - -", strings.Join(what, " "))
	r.Must(err)
}
