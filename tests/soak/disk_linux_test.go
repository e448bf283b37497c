package soak

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// trial is one go at a command. recover runs once the disk is mended, and leaves the world fit for the next trial.
type trial struct {
	command *rig.Command
	recover func(ended rig.Result)
}

// The short form breaks the disk at every shortStride-th write only.
const shortStride = 11

var onlyRejected = regexp.MustCompile(`^mam: rejected: .*\nThe edits are still in the tree.*\n$`)

func TestBrokenDiskAtEachWrite(t *testing.T) {
	t.Parallel()
	if !inMountNamespace(t) {
		return
	}
	for name, prepare := range diskTrials {
		for cause, breakDisk := range map[string]func(string) error{
			"no space left|out of diskspace": fill, "read-only file system": freeze,
		} {
			t.Run(name+"/"+cause, func(t *testing.T) {
				t.Parallel()
				w := onTmpfs(t)
				w.Setenv("MAM_BLOCKED_WAIT_S", "0")
				a := w.Create(rig.Spec{Name: "maker", Role: "creator", Kind: "claude"})
				first, stride := 1, 1
				if *runs == 0 {
					first, stride = 2, shortStride
				}
				for n := first; ; n += stride {
					next := prepare(t, w, a, n)
					ended, broke := runBroken(t, next.command, n, func() error { return breakDisk(w.Repo) })
					t.Logf("write %d: %s", n, ended)
					if !broke {
						assert.Assert(t, n > first, "the disk never broke")
						return
					}
					tally.Add("A broken disk at a write of", fmt.Sprintf("%s, exit %d", name, ended.Code))
					// A file that the command removes meanwhile can make room for the rest, and a rejected run then
					// ends as it would on a sound disk.
					unharmed := ended.Code == 0 || onlyRejected.MatchString(ended.Stderr)
					assert.Assert(t, unharmed || regexp.MustCompile("(?i)"+cause).MatchString(ended.Stderr),
						"no clear error")
					checkFiles(w)
					w.Must(mend(w.Repo))
					next.recover(ended)
					checkState(w)
				}
			})
		}
	}
}

// cancelOpenJobs is for the jobs whose agents could not write that they had finished.
func cancelOpenJobs(w *rig.World) {
	for _, job := range w.Jobs() {
		if job.Status == "running" {
			w.Mam("job", "cancel", job.ID).Run()
		}
	}
}

func promoted(w *rig.World) map[string]string {
	files := w.Fingerprint()
	maps.DeleteFunc(files, func(path, _ string) bool { return !strings.HasPrefix(path, ".agents/reports/2") })
	return files
}

var diskTrials = map[string]func(t *testing.T, w *rig.World, a *rig.Agent, n int) trial{
	"create": func(t *testing.T, w *rig.World, a *rig.Agent, n int) trial {
		before, added := a.Row(), w.Agent(rig.Spec{Name: fmt.Sprint("new", n), Onboard: true})
		return trial{added.Create(), func(ended rig.Result) {
			assert.DeepEqual(t, a.Row(), before)
			if added.Row() == nil {
				assert.Assert(t, ended.Code != 0 && len(added.Live()) == 0, "an agent without a row")
				added.Create().Run().OK()
			}
			added.Stop().Run().OK()
			assert.Assert(t, cmp.Len(added.Live(), 0))
		}}
	},
	"stop": func(t *testing.T, w *rig.World, a *rig.Agent, _ int) trial {
		a.Chat("Remember this.")
		id := a.ID()
		a.SetJobs(rig.Jobs{"*": "hang"})
		job := a.Detach()
		return trial{a.Stop(), func(ended rig.Result) {
			assert.Equal(t, ended.Code == 0, a.Row()["status"] == "stopped")
			a.Stop().Run().OK()
			assert.Equal(t, w.Job(job).Status, "cancelled")
			a.Resume().Run().OK()
			assert.Equal(t, a.ID(), id)
		}}
	},
	"submit": func(t *testing.T, w *rig.World, a *rig.Agent, _ int) trial {
		return trial{a.Submit("Work."), func(ended rig.Result) {
			assert.Equal(t, ended.Code == 0, strings.Contains(ended.Stdout, "Finished task"))
			cancelOpenJobs(w)
			a.Submit("Work.").Run().OK()
		}}
	},
	"done": func(t *testing.T, w *rig.World, a *rig.Agent, n int) trial {
		a.SetJobs(rig.Jobs{"*": fmt.Sprintf(`report Whole.; signal written%d; await done%[1]d`, n)})
		job := a.Detach()
		w.Await(fmt.Sprint("written", n))
		return trial{w.Mam("job", "done", job), func(ended rig.Result) {
			if ended.Code != 0 {
				assert.Equal(t, w.Job(job).Status, "running")
				w.Mam("job", "done", job).Run().OK()
			}
			w.Signal(fmt.Sprint("done", n))
			w.WaitJob(job).Run().OK().Says("Whole.")
		}}
	},
	"loop": func(t *testing.T, w *rig.World, a *rig.Agent, _ int) trial {
		if len(w.Sessions()) == 1 {
			w.Create(rig.Spec{Name: "rev"})
		}
		before, loop := promoted(w), []string{"loop", "--task", "Work.", "--verify", "echo Fine."}
		return trial{w.Mam(loop...), func(ended rig.Result) {
			cancelOpenJobs(w)
			if w.Exists(checkpointFile) {
				assert.Assert(t, ended.Code != 0)
				w.Mam("loop", "--resume").Run().OK()
			} else if ended.Code != 0 {
				w.Mam(loop...).Run().OK()
			}
			after := promoted(w)
			assert.Assert(t, len(after) > len(before))
			maps.DeleteFunc(after, func(path, _ string) bool { return before[path] == "" })
			assert.DeepEqual(t, after, before)
		}}
	},
	"promotion": func(t *testing.T, w *rig.World, _ *rig.Agent, _ int) trial {
		if !w.Exists(checkpointFile) {
			w.Create(rig.Spec{Name: "rev", Jobs: rig.Jobs{"review#1": "reject"}})
			w.Mam("loop", "--task", "Work.", "--max-loop", "1").Run().Exits(1)
		}
		before := promoted(w)
		return trial{w.Mam("loop", "--resume"), func(ended rig.Result) {
			assert.Assert(t, ended.Code != 0)
			after := promoted(w)
			assert.DeepEqual(t, slices.Sorted(maps.Keys(after)), slices.Sorted(maps.Keys(before)))
			for path, content := range after {
				if !strings.HasSuffix(path, "run.json") && !strings.HasSuffix(path, "summary.md") {
					assert.Equal(t, content, before[path], path)
				}
			}
			w.Mam("loop", "--resume").Run().Exits(1).Says("not approved by rev")
		}}
	},
	"reset": func(t *testing.T, w *rig.World, a *rig.Agent, _ int) trial {
		a.Chat("Forget this.")
		id := a.ID()
		return trial{w.Mam("reset", "--yes"), func(ended rig.Result) {
			if ended.Code != 0 {
				cancelOpenJobs(w)
				w.Mam("reset", "--yes").Run().OK()
			}
			assert.Assert(t, a.ID() != id && !w.Exists(rig.ResetSpecFile))
			assert.Assert(t, cmp.Len(a.Live(), 1))
			assert.DeepEqual(t, slices.Collect(maps.Keys(w.Transcripts())), []string{a.ID()})
		}}
	},
	"install": func(t *testing.T, w *rig.World, a *rig.Agent, _ int) trial {
		a.Stop().Run().OK()
		w.Write(".agents/skills/multi-agent-mux-loop/SKILL.md", "Edited.\n")
		w.Must(os.RemoveAll(w.Path(".agents/skills/multi-agent-mux-stop")))
		changes := func() string { return w.Git("status", "--porcelain") }
		before := changes()
		return trial{w.Mam("install", w.Repo), func(ended rig.Result) {
			w.Wrapper("status.sh").Run().OK() // undoes a swap that was cut short
			assert.Assert(t, changes() == "" || ended.Code != 0 && changes() == before, changes())
			w.Mam("install", w.Repo).Run().OK()
			assert.Equal(t, changes(), "")
		}}
	},
}
