package runs

import (
	"fmt"
	"maps"
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

// countdown is a shell function that kills the runner at the nth step. A step is each call of git, the moment
// before and after each call of the multiplexer, and the end of each agent's turn.
const countdown = `step() {
	[ -e %[1]s/fuse ] && read -r fuse <%[1]s/fuse || return 0
	echo >>%[1]s/steps
	[ "$(wc -l <%[1]s/steps)" -ge "$fuse" ] && rm %[1]s/fuse || return 0
	kill -KILL "$(sed -n 's/.*"pid": *\([0-9]*\).*/\1/p' %[2]s/.mam/loop-guard-active)"
	return 1
} 2>/dev/null
`

// The agents go by what they see, so that one team serves many runs.
func disputingTeam(w *rig.World, step string) []*rig.Agent {
	create := func(name, role string, jobs rig.Jobs) *rig.Agent {
		jobs["*"] = "default"
		for kind, turn := range jobs {
			jobs[kind] = step + turn + "; step"
		}
		return w.Create(rig.Spec{Name: name, Role: role, Jobs: jobs})
	}
	return []*rig.Agent{
		create("planner", "planner", rig.Jobs{}),
		create("maker", "creator", rig.Jobs{
			"implement": "echo draft >work.txt; answer Drafted.",
			"fix": `if grep -q 'did not succeed' "$BRIEF"; then echo final >work.txt; answer Fixed.; ` +
				`else answer '[REBUT: strict]' 'It is fine.'; fi`,
		}),
		create("strict", "reviewer", rig.Jobs{"review": "if grep -q final work.txt; then pass; else reject; fi"}),
		create("easy", "reviewer", rig.Jobs{}),
	}
}

func TestKilledAtEveryStepAndResumed(t *testing.T) {
	t.Parallel()
	const shards = 4
	perRun := map[string]int{
		"planner plan": 1, "maker critique": 1, "planner refine": 1, "maker implement": 1,
		"strict review": 2, "easy review": 2, "maker fix": 2, "strict adjudicate": 1, "planner arbitrate": 1,
	}
	for shard := range shards {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			w := team{World: rig.New(t, rig.On(rig.Tmux{})), t: t}
			step := fmt.Sprintf(countdown, w.Dir, w.Repo)
			agents := disputingTeam(w.World, step)
			for tool, after := range map[string]string{"git": "", "tmux": "step"} {
				w.Intercept(tool, step+"step || exit", after)
			}
			want := map[string]int{}
			for fuse := shard + 1; ; fuse += shards {
				_ = os.Remove(w.Path("work.txt"))
				w.Write(w.Dir+"/steps", "")
				w.Write(w.Dir+"/fuse", fmt.Sprintln(fuse))
				ran := w.loop("--plan", "--json").Run()
				if ran.Code == 0 {
					assert.Assert(t, fuse > 40, "a run has only %d steps", fuse)
					return
				}
				ran.Exits(-1)
				again := w.resume("--json")
				if !w.Exists(checkpoint) {
					again = w.loop("--plan", "--json")
				}
				assert.Equal(t, w.ends(again.Run(), 0, "approved").Rounds, 2, "step %d", fuse)
				assert.Equal(t, w.Read("work.txt"), "final\n")
				turns := map[string]int{}
				for _, a := range agents {
					for _, line := range a.Log(script.Line) {
						turns[a.Name+" "+line.Kind]++
					}
				}
				for turn := range maps.Keys(perRun) {
					want[turn] += perRun[turn]
				}
				assert.DeepEqual(t, turns, want)
			}
		})
	}
}
