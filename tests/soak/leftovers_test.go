package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"multi-agent-mux/tests/rig"
)

// worktreeDirs lists git's worktrees but the main one.
func (d *day) worktreeDirs() (dirs []string) {
	links, _ := filepath.Glob(d.Path(".git/worktrees/*/gitdir"))
	for _, link := range links {
		target, _ := os.ReadFile(link)
		dirs = append(dirs, filepath.Dir(strings.TrimSpace(string(target))))
	}
	return dirs
}

// strayWorktrees is for the time after `mam prune`, when all has landed.
func (d *day) strayWorktrees() (violations []string) {
	folders, _ := filepath.Glob(d.Path(".mam/worktrees/*"))
	checkouts, _ := filepath.Glob(d.Home + "/.local/state/multi-agent-mux/reviews/*/checkout")
	for _, dir := range sorted(slices.Concat(d.worktreeDirs(), folders, checkouts)) {
		violations = append(violations, "left over: the worktree "+dir)
	}
	return violations
}

// inhabitant is a process of the world. agent is the name of the agent that it belongs to.
type inhabitant struct {
	pid         int
	name, agent string
	args        []string
}

// isDeadPane is true of the process that keeps an agent's last screen in herdr.
func (p inhabitant) isDeadPane() bool { return p.name == "cat" && p.agent == "" }

func (p inhabitant) isGit() bool { return strings.HasPrefix(p.name, "git") }

func (d *day) census() (found []inhabitant) {
	for _, pid := range d.Processes() {
		p := &process.Process{Pid: int32(pid)}
		if args, _ := p.CmdlineSlice(); len(args) > 0 {
			found = append(found, inhabitant{pid, filepath.Base(args[0]), rig.Getenv(pid, "MAM_SESSION"), args})
		}
	}
	return found
}

func (d *day) agentProcesses() []inhabitant {
	return slices.DeleteFunc(d.census(), func(p inhabitant) bool { return !strings.HasSuffix(p.name, "-agent") })
}

func (d *day) reviewing() bool {
	return slices.ContainsFunc(d.census(), func(p inhabitant) bool {
		return p.agent == "" && (slices.Contains(p.args, "review") || strings.Contains(p.args[len(p.args)-1], "hooks/"))
	})
}

// strayAgents finds the agents that were started for one run, which are stand-ins and those of a worktree, and whose
// names match a pattern.
func (d *day) strayAgents(pattern string) []string {
	return d.lingering(func(p inhabitant) bool {
		return p.agent != "" && !slices.Contains(d.seats, p.agent) && strings.HasSuffix(p.name, "-agent") &&
			regexp.MustCompile(pattern).MatchString(p.agent)
	})
}

// leftAtNight wants nothing left but the multiplexer's server.
func (d *day) leftAtNight() []string {
	server := d.Mux.ServerPID(d.World)
	if server != 0 {
		closeFirstShells(d.World)
	}
	return append(d.strayWorktrees(), d.lingering(func(p inhabitant) bool {
		excused := d.deadPanes && p.isDeadPane() || d.restored && slices.Equal(p.args, []string{"/bin/sh"})
		return p.pid != server && !excused
	})...)
}

// lingering gives a process that has been told to end the time to do so.
func (d *day) lingering(unwanted func(inhabitant) bool) (violations []string) {
	for deadline := time.Now().Add(d.grace); ; time.Sleep(20 * time.Millisecond) {
		left := slices.DeleteFunc(d.census(), func(p inhabitant) bool { return !unwanted(p) })
		if len(left) == 0 || time.Now().After(deadline) {
			for _, p := range left {
				violations = append(violations, fmt.Sprintf("left over: the process %q of %s", p.args, p.agent))
			}
			return violations
		}
	}
}
