package codex

import (
	"bytes"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
)

const (
	lockFolder = "thread-writer-locks"
	// shownFolder gets a file for each conversation that the terminal interface starts, and none for hidden ones.
	shownFolder = "tui-thread-reference-capabilities"
	// commandVariable is set to 1 for every command that the model runs.
	commandVariable = "CODEX_CI"
)

// process is the running CLI.
type process struct {
	pid     int
	threads []thread
	// below lists the processes that it has started. Asking each of its many threads for them is done once at most.
	below func() []proc.ID
}

// thread is a conversation whose lock the process holds. It has no rollout before its first prompt.
type thread struct {
	id, lock, rollout string
	header            header
	last              lastTurn
	// opened is when this process took it up.
	opened time.Time
}

// lockHolders remembers which process below each pane's is the CLI, which saves a search of all processes.
var lockHolders sync.Map

// look finds the CLI: the pane's process, or the nearest below it that holds a lock. A nested copy lies deeper.
func look(in agent.Instance) process {
	if known, found := lockHolders.Load(in.Process()); found && known.(proc.ID).Alive() {
		return examine(in, known.(proc.ID).PID)
	}
	if in.Pane.PID <= 0 || !in.Process().Alive() {
		return process{}
	}
	if found := examine(in, in.Pane.PID); len(found.threads) > 0 {
		return found
	}
	for candidate := range proc.Below(in.Pane.PID) {
		if found := examine(in, candidate.PID); len(found.threads) > 0 {
			lockHolders.Store(in.Process(), candidate)
			return found
		}
	}
	return process{}
}

func examine(in agent.Instance, pid int) process {
	found, open := process{pid: pid}, proc.OpenFiles(pid)
	found.below = sync.OnceValue(func() []proc.ID { return proc.Descendants(pid) })
	for _, path := range open {
		id := strings.TrimSuffix(filepath.Base(path), ".lock")
		if filepath.Base(filepath.Dir(path)) != lockFolder || !agent.IsUUID(id) {
			continue
		}
		held := thread{id: id, lock: path, opened: later(agent.Modified(path), in.Launched())}
		if at := slices.IndexFunc(open, func(other string) bool { return rolloutID(other) == id }); at >= 0 {
			held.rollout, held.header, held.last = open[at], readHeader(open[at]), readLastTurn(open[at])
		}
		found.threads = append(found.threads, held)
	}
	slices.SortStableFunc(found.threads, func(a, b thread) int {
		return later(a.opened, a.last.started).Compare(later(b.opened, b.last.started))
	})
	return found
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// rolloutID is empty for a path that is not a rollout's.
func rolloutID(path string) string {
	name, isLog := strings.CutSuffix(filepath.Base(path), ".jsonl")
	if !isLog || !strings.HasPrefix(name, "rollout-") || len(name) < 36 {
		return ""
	}
	return name[len(name)-36:]
}

// isRunning is false for a turn that an earlier process left unfinished.
func (t thread) isRunning() bool {
	return t.last.running && !t.last.started.Before(t.opened.Truncate(time.Millisecond))
}

// isInTurn also counts the turns of sub-agents.
func (p process) isInTurn() bool { return slices.ContainsFunc(p.threads, thread.isRunning) }

// hasCommands reports whether a command of the model's runs, which may have outlived its turn.
func (p process) hasCommands() bool {
	return p.pid > 0 && proc.RunsMarkedCommand(p.pid, p.below(), commandVariable+"=1")
}

// isReadingFiles reports whether the CLI reads skills through its sandbox, as it does for seconds before its first
// turn. Its screen and files show nothing of that, so the prompt would be taken for lost and be pasted again.
func (p process) isReadingFiles() bool {
	return p.pid > 0 && slices.ContainsFunc(p.below(), func(below proc.ID) bool {
		return slices.Contains(proc.Argv(below.PID), "--codex-run-as-fs-helper")
	})
}

// isQuiet is true when no rollout has grown for a while.
func (p process) isQuiet() bool {
	return !slices.ContainsFunc(p.rollouts(), func(rollout string) bool {
		return time.Since(agent.Modified(rollout)) < 2*time.Second
	})
}

func (p process) rollouts() []string {
	var paths []string
	for _, held := range p.threads {
		if held.rollout != "" {
			paths = append(paths, held.rollout)
		}
	}
	return paths
}

// listVisits misses older visits, because the CLI lets go of a conversation a minute after it was left.
func listVisits(in agent.Instance) []agent.Visit {
	var visits []agent.Visit
	for _, held := range look(in).threads {
		if held.isShown() {
			visits = append(visits, agent.Visit{ID: held.id, Began: held.wasBegunBy(in)})
		}
	}
	return visits
}

func (t thread) isShown() bool {
	if t.header.ID != "" {
		return !t.header.isSubAgent()
	}
	return !agent.Modified(filepath.Join(filepath.Dir(t.lock), "..", shownFolder, t.id)).IsZero()
}

// wasBegunBy wants the agent's signature in the first turn, or a conversation that has had no turn anywhere.
// Age proves nothing alone: a person may open in the pane what they started elsewhere a moment ago.
func (t thread) wasBegunBy(in agent.Instance) bool {
	launched := in.Launched()
	if launched.IsZero() {
		return false
	}
	rollouts := []string{t.rollout}
	if t.rollout == "" { // one that is being resumed is locked before it is opened
		rollouts = rolloutsOf(in, t.id)
	}
	signed, used := false, false
	for _, rollout := range rollouts {
		if readHeader(rollout).Fork != "" || rolloutID(rollout) == "" {
			return false
		}
		eachOpeningLine(rollout, func(line []byte) bool {
			signed = bytes.Contains(line, []byte(signatureName(in)+`"`))
			_, used = decode(line, "turn_context")
			return !signed && !used
		})
	}
	return signed || !used && !created(t.id).Before(launched)
}

// created reads the time that a version 7 UUID starts with.
func created(id string) time.Time {
	milliseconds, _ := strconv.ParseInt(id[:8]+id[9:13], 16, 64)
	return time.UnixMilli(milliseconds)
}
