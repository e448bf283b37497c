package lifecycle

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

// A killer starts a reset that is killed at its nth step, or runs to its end if it has fewer.
type killer func(step int) *rig.Process

// atCalls kills before and after each call of the multiplexer and of lsof, and as an agent starts or is onboarded.
func atCalls(w *rig.World, a *rig.Agent) killer {
	step := fmt.Sprintf(`step() {
	[ -e %[1]s/fuse ] && [ -e %[2]s ] && read -r fuse <%[1]s/fuse || return 0
	echo >>%[1]s/steps
	[ "$(wc -l <%[1]s/steps)" -ge "$fuse" ] && rm %[1]s/fuse || return 0
	kill -KILL "$(sed -n 's/.*"pid": *\([0-9]*\).*/\1/p' %[3]s)"
	return 1
} 2>/dev/null
`, w.Tmp, w.Path(rig.ResetSpecFile), w.Path(".mam/loop-guard-active"))
	for _, tool := range []string{"tmux", "lsof"} {
		w.Intercept(tool, step+"step || exit", "step")
	}
	a.Script.Start = step + "step; :"
	a.SetJobs(rig.Jobs{"onboard": step + "step; default"})
	return func(n int) *rig.Process {
		w.Write(w.Tmp+"/steps", "")
		w.Write(w.Tmp+"/fuse", fmt.Sprintln(n))
		reset := resetTeam(w).Start()
		reset.Wait()
		_ = os.Remove(w.Tmp + "/fuse")
		return reset
	}
}

// atWrites kills as the marker, the spec or the registry is being written, and as it is put in place.
func atWrites(w *rig.World, _ *rig.Agent) killer {
	return func(n int) *rig.Process {
		writes, stop := watchWrites(w)
		defer stop()
		reset := resetTeam(w).Start()
		go func() {
			for range writes {
				if n--; n == 0 {
					reset.Signal(syscall.SIGKILL)
				}
			}
		}()
		reset.Wait()
		return reset
	}
}

func TestResetIsKilledAtEveryStepAndRerun(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*rig.World, *rig.Agent) killer{"calls": atCalls, "writes": atWrites} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t, rig.On(rig.Tmux{}))
			storePersonsConversation(w)
			a := resident(w, "maker")
			theirs, killAt := contents(w)[personsID(w)], prepare(w, a)
			for step := 1; ; step++ {
				old, launches := a.ID(), len(a.Log(script.Started))
				killed := killAt(step).Wait()
				if killed.Code == 0 {
					assert.Assert(t, step > 12, "a reset has only %d steps", step)
					return
				}
				killed.Exits(-1)
				// With neither a spec nor the old conversation, it was killed when all was done.
				if w.Exists(rig.ResetSpecFile) || a.ID() == old {
					w.Until("the killed reset's children let go of its lock", func() bool {
						return w.Mam("reset", "--check").Run().Code == 0
					})
					resetTeam(w).Run().OK()
				}

				wantRenewed(t, w, a, old)
				assert.Assert(t, cmp.Len(a.Log(script.Started), launches+1), "step %d: %s", step, killed)
				assert.DeepEqual(t, storedConversations(w),
					slices.Sorted(slices.Values([]string{personsID(w), a.ID()})))
				assert.Equal(t, contents(w)[personsID(w)], theirs)
				w.Until("one pane is left", func() bool { return len(w.Mux.Panes(w)) == 1 })
			}
		})
	}
}

func TestLongRerunWaitsForTheOnboardingThatTheKilledResetLeftOpen(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := resident(w, "maker")
	old := a.ID()
	a.SetJobs(rig.Jobs{"onboard": "signal onboarding; await go; default"})
	killed := resetTeam(w).Start()
	w.Await("onboarding")
	killed.Signal(syscall.SIGKILL)
	killed.Wait()

	rerun := resetTeam(w).Start()
	rerun.Prints("maker: onboarding")
	assert.Equal(t, a.Job(2).Status, "running")
	w.Signal("go")
	rerun.Wait().OK()

	wantRenewed(t, w, a, old)
	assert.Assert(t, cmp.Len(a.Jobs(), 2))
}
