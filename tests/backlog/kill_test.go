package backlog

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

// countdown is a shell function that kills the queue at the nth step.
const countdown = `step() {
	[ -e %[1]s/fuse ] && read -r fuse <%[1]s/fuse || return 0
	echo >>%[1]s/steps
	[ "$(wc -l <%[1]s/steps)" -ge "$fuse" ] && rm %[1]s/fuse || return 0
	kill -KILL "$(sed -n 's/.*"pid": *\([0-9]*\).*/\1/p' %[2]s/.mam/loop-guard-active)"
	return 1
} 2>/dev/null
`

// A step is the end of an agent's turn, the opening or closing of a pane, and the moment before and after each call of
// git that changes the branch, the index, the files or the parked work, or that begins a task or a commit.
const (
	gitSteps  = `*" commit "* | *" update-ref "* | *" reset "* | *" checkout-index "* | *" var "* | *" --grep="*`
	paneSteps = `*" new-"* | *" kill-"*`
)

func TestLongAQueueKilledAtEveryStepLosesNothingAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	const shards = 4
	for shard := range shards {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			w := newWorld(t, rig.On(rig.Tmux{}))
			step := fmt.Sprintf(countdown, w.Dir, w.Repo)
			w.maker.SetJobs(rig.Jobs{
				"implement": step + implement + `echo "$name" >>log.txt; git add log.txt; git commit -qm wip; ` +
					done + "; step",
			})
			w.rev.SetJobs(rig.Jobs{"review": step + review + "; step"})
			for tool, steps := range map[string]string{"git": gitSteps, "tmux": paneSteps} {
				at := `case "${MAM_SESSION-} $* " in " "*) case " $* " in ` + steps + ") %s;; esac;; esac"
				w.Intercept(tool, step+fmt.Sprintf(at, "step || exit"), fmt.Sprintf(at, "step"))
			}
			var commits []string
			for fuse := shard + 1; ; fuse += shards {
				name := string([]byte{'a' + byte(fuse/26), 'a' + byte(fuse%26)})
				commits = append(commits, "Make "+name+".")
				if !w.killedQueue(fuse, name) {
					assert.Assert(t, fuse > 25, "a queue has only %d steps", fuse)
					return
				}
				tasks := w.queue(1, "--max-loop", "1")
				w.wantLog(commits...)
				w.wantStatus("?? backlog.md")
				assert.Assert(t, !strings.Contains(w.Read("log.txt"), "hard"), "step %d", fuse)
				w.Mam("diff", tasks[0].Run).Run().OK().Says("+draft hard"+name, "+hard"+name)
				turns := 0
				for _, line := range append(w.maker.Log(script.Line), w.rev.Log(script.Line)...) {
					if line.Kind == "implement" || line.Kind == "review" {
						turns++
					}
				}
				assert.Equal(t, turns, 4*len(commits), "step %d", fuse)
			}
		})
	}
}

// killedQueue runs a task that is rejected and one that is approved, and reports whether the fuse has killed it.
func (w world) killedQueue(fuse int, name string) bool {
	w.Write("backlog.md", fmt.Sprintf("- Make hard%s.\n- Make %[1]s.\n", name))
	w.Write(w.Dir+"/steps", "")
	w.Write(w.Dir+"/fuse", fmt.Sprintln(fuse))
	w.t.Logf("step %d", fuse)
	ran := w.Mam("queue", "backlog.md", "--max-loop", "1").Run()
	if ran.Code != 1 {
		ran.Exits(-1)
	}
	return ran.Code == -1 || !w.Exists(w.Dir+"/fuse")
}
