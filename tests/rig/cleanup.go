package rig

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// worldVariable marks the processes that a world started, however far they have detached themselves.
const worldVariable = "RIG_WORLD"

// Processes lists the world's live processes.
func (w *World) Processes() []int {
	var own []int
	pids, _ := process.Pids()
	for _, pid := range pids {
		// A multiplexer server keeps only a few variables, such as these two.
		env := environment(int(pid))
		if slices.Contains(env, worldVariable+"="+w.Dir) || slices.Contains(env, "TMUX_TMPDIR="+w.Dir) ||
			slices.Contains(env, "HOME="+w.Home) {
			own = append(own, int(pid))
		}
	}
	return own
}

// Getenv reads a variable of another process.
func Getenv(pid int, name string) string {
	for _, entry := range environment(pid) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// Alive is false for a zombie.
func Alive(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

// startedBy tells a process from a later one with its pid: a long test uses every pid several times.
func startedBy(pid int, at time.Time) bool {
	const bootTimeError = 2 * time.Second
	started, err := (&process.Process{Pid: int32(pid)}).CreateTime()
	return err == nil && time.UnixMilli(started).Before(at.Add(bootTimeError))
}

// Reboot kills every process of the world at once, as a power cut would.
func (w *World) Reboot() {
	w.T.Helper()
	w.Until("the world's processes end", func() bool {
		left := w.Processes()
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, pid := range left {
				_ = syscall.Kill(pid, signal)
			}
		}
		return len(left) == 0
	})
}

func (w *World) close() {
	defer func() {
		w.Reboot()
		if w.T.Failed() && os.Getenv("RIG_KEEP") != "" {
			w.T.Logf("kept %s", w.Dir)
		} else if err := os.RemoveAll(w.Dir); err != nil {
			w.T.Logf("%v", err)
		}
	}()
	if w.T.Failed() {
		w.describe()
	}
}

// describe logs what helps to understand a failure.
func (w *World) describe() {
	for _, agent := range w.agents {
		output, _ := os.ReadFile(agent.files.Output())
		w.T.Logf("%s got %q, and its snippets printed:\n%.2000s", agent.Name, agent.Lines(), output)
	}
	for _, job := range w.Jobs() {
		w.T.Logf("job %+v", job)
	}
	if len(w.agents) > 0 && w.Exists(w.Bin+"/"+w.Mux.Name()) {
		for _, pane := range w.Mux.Panes(w) {
			w.T.Logf("pane %s:\n%s", pane, strings.TrimSpace(w.Mux.Screen(w, pane)))
		}
	}
}
