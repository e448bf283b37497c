package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestReset(t *testing.T) {
	eachSeed(t, size{short: 2, per1000: 20}, func(t *testing.T, random *rand.Rand) {
		r := newResetRun(t, random)
		r.seeThrough()
		r.judge()
		checkState(r.World)
		stopAll(r.World)
	})
}

// resetRun is a person who resets a team, suffers its faults and runs it again.
type resetRun struct {
	*rig.World
	t       *testing.T
	random  *rand.Rand
	targets []*rig.Agent
	// before holds the targets' rows, and doomed the conversations that they began.
	before []rig.Fields
	doomed []string
	// kept holds every other conversation that was ever seen on disk, with what it must go on starting with.
	kept   map[string]string
	struck bool
}

var (
	onboardings = []string{
		"default", "default", "sleep 0.3; default", "die", "default; die", ":", "stop_failure server_error",
		"stop_failure rate_limit",
	}
	resetBlows = []string{
		"killed", "killed", "killed", "killed", "signalled", "agent killed", "pane closed", "server killed",
		"power cut", "file held",
	}
)

func newResetRun(t *testing.T, random *rand.Rand) *resetRun {
	r := &resetRun{
		World: rig.New(t, rig.On(pick[rig.Mux](random, rig.Tmux{}, rig.Tmux{}, rig.Herdr{}))), t: t, random: random,
	}
	theirs := plantConversation(r.World)
	r.Create(rig.Spec{Name: "paused", Kind: "claude", Onboard: true}).Stop().Run().OK()
	for i := range pick(random, 1, 2, 2, 3) {
		a := r.Create(rig.Spec{
			Name: fmt.Sprint("agent-", i), Kind: pick(random, "claude", "claude", "claude", "custom"),
			Role:    pick(random, "creator", "reviewer"),
			Onboard: true, Flags: []string{"--label", fmt.Sprint("label ", i)},
		})
		if a.Kind == "claude" {
			r.doomed = append(r.doomed, a.ID())
			r.wander(a, pick(random, "", "/clear", "/resume "+theirs))
			a.Script.Start = pick(random, "", "", "sleep 0.2",
				fmt.Sprintf(`[ -e "$SCRIPTED_AGENT_DIR/%[1]s.gate" ] || { signal %[1]s; false; }`, a.Name))
			a.SetJobs(rig.Jobs{"onboard#2": pick(random, onboardings...), "onboard#3": pick(random, onboardings...)})
		}
		r.targets, r.before = append(r.targets, a), append(r.before, a.Row())
	}
	r.kept = map[string]string{}
	r.checkKept()
	return r
}

// wander is a person who moves the agent to another conversation, of which its row knows nothing yet.
func (r *resetRun) wander(a *rig.Agent, command string) {
	if command == "" {
		return
	}
	known := r.Transcripts()
	a.Type(command + "\r")
	a.Chat("Hello.")
	for id := range r.Transcripts() {
		if known[id] == "" {
			r.doomed = append(r.doomed, id)
		}
	}
}

// plantConversation stores a person's own conversation beside the team's.
func plantConversation(w *rig.World) string {
	const id = "0a0a0a0a-1b1b-4c2c-8d3d-4e4e4e4e4e4e"
	w.Write(w.Home+"/.claude/projects/"+strings.ReplaceAll(w.Repo, "/", "-")+"/"+id+".jsonl", `{"type":"user"}`+"\n")
	return id
}

func (r *resetRun) checkKept() {
	stored := r.Transcripts()
	for id, start := range r.kept {
		assert.Assert(r.t, stored[id] != "" && strings.HasPrefix(r.Read(stored[id]), start),
			"conversation %s was purged", id)
	}
	for id, file := range stored {
		if !slices.Contains(r.doomed, id) {
			r.kept[id] = r.Read(file)
		}
	}
}

func (r *resetRun) seeThrough() {
	blows := r.random.IntN(5)
	for attempt := range maxAttempts {
		blow := ""
		if attempt < blows {
			blow = pick(r.random, resetBlows...)
		}
		ended := r.attempt(blow)
		r.t.Logf("attempt %d, %s: %s", attempt+1, blow, ended)
		tally.Add("Attempts at a reset exited with", fmt.Sprint(ended.Code))
		assert.Assert(r.t, slices.Contains([]int{-1, 0, 1, 4, 6, 7, 129, 130, 143}, ended.Code))
		checkFiles(r.World)
		r.checkKept()
		// Once the spec is gone, one more run would be a second reset.
		if !r.Exists(rig.ResetSpecFile) && r.targets[0].Row()["instance"] != r.before[0]["instance"] {
			assert.Assert(r.t, ended.Code == 0 || blow != "")
			tally.Add("Resets", "finished")
			return
		}
		assert.Assert(r.t, ended.Code != 0)
	}
	r.t.Fatalf("the reset has not ended after %d attempts", maxAttempts)
}

// attempt runs the reset once. The rig fails it if it hangs.
func (r *resetRun) attempt(blow string) rig.Result {
	lines, delay, victim := r.random.IntN(3*len(r.targets)+
		1), time.Duration(r.random.IntN(80))*time.Millisecond, r.random.IntN(len(r.targets))
	signal := pick(r.random, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	if file := r.Transcripts()[r.before[victim]["conversation_id"].(string)]; blow == "file held" && file != "" {
		holder := r.HoldOpen(file)
		defer func() {
			assert.Assert(r.t, holder.Running() && r.Exists(file))
			holder.Signal(syscall.SIGKILL)
			holder.Wait()
		}()
	}
	var printed lineCounter
	command := pick(r.random, r.Wrapper("reset.sh", "--yes"), r.Mam("reset", "--yes"))
	command.Cmd.Stderr = &printed
	reset := command.Start()
	r.Until("the reset prints or ends", func() bool {
		return blow == "" || !reset.Running() || int(printed.Load()) >= lines
	})
	if time.Sleep(delay); blow == "" || !reset.Running() {
		return reset.Wait()
	}
	tally.Add("Strikes at a reset", blow)
	r.struck = true
	switch blow {
	case "killed":
		reset.Signal(syscall.SIGKILL)
	case "signalled":
		_ = syscall.Kill(-reset.PID, signal)
	case "agent killed":
		kill(r.targets[victim].Live()...)
	case "pane closed":
		if panes := r.Mux.Panes(r.World); len(panes) > 0 {
			closePane(r.World, panes[victim%len(panes)])
		}
	case "server killed":
		kill(r.Mux.ServerPID(r.World))
	case "power cut":
		r.Reboot()
	}
	return reset.Wait()
}

func (r *resetRun) judge() {
	stored := r.Transcripts()
	for _, id := range r.doomed {
		assert.Assert(r.t, stored[id] == "", "conversation %s was not purged", id)
	}
	for i, a := range r.targets {
		// An agent may die after it was done, and that is no longer the reset's concern.
		r.Until(a.Name+" takes a job", func() bool {
			return a.Resume().Run().Code == 0 && a.Submit("Work.").Run().Code == 0
		})
		now := a.Row()
		assert.Assert(r.t, now["instance"] != r.before[i]["instance"] && !slices.Contains(r.doomed, a.ID()) &&
			a.ID() != r.before[i]["conversation_id"])
		for _, key := range []string{"agent", "role", "server", "label", "settings"} {
			assert.DeepEqual(r.t, now[key], r.before[i][key])
		}
		// What was purged between two looks at the disk shows here.
		for _, launch := range a.Log(script.Started)[1:] {
			if a.Kind == "claude" && slices.ContainsFunc(a.Log(script.TurnEnded),
				func(turn script.Entry) bool { return turn.PID == launch.PID }) {
				assert.Assert(r.t, r.Transcripts()[launch.Args[1]] != "", "conversation %s was purged", launch.Args[1])
			}
		}
	}
	r.checkKept()
	assert.Equal(r.t, r.Session("paused").Status, "stopped")
	if r.struck {
		closeFirstShells(r.World)
	}
	awaitAgreement(r.World, r.targets)
}

// closeFirstShells is for the shell that a new herdr workspace comes with. A kill may come before MAM has replaced it,
// and later MAM cannot tell it from a person's. Every pane that MAM opens has a label.
func closeFirstShells(w *rig.World) {
	if w.Mux != (rig.Herdr{}) {
		return
	}
	for _, pane := range w.Herdr("mam").Snapshot().Panes {
		if pane.Label == "" {
			closePane(w, pane.ID)
		}
	}
}

// awaitAgreement wants each running row to have one process and one pane, and no other row either.
func awaitAgreement(w *rig.World, agents []*rig.Agent) {
	w.T.Helper()
	w.Until("the registry matches the panes", func() bool {
		var panes []string
		for _, row := range w.Sessions() {
			if row.Drift != "" {
				return false
			} else if row.Status == "running" {
				panes = append(panes, row.Pane.ID)
			}
		}
		return slices.Equal(slices.Sorted(slices.Values(w.Mux.Panes(w))), sorted(panes)) &&
			!slices.ContainsFunc(agents, func(a *rig.Agent) bool {
				return len(a.Live()) != map[any]int{"running": 1}[a.Row()["status"]]
			})
	})
}
