package claude

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

func listVisits(in agent.Instance) []agent.Visit {
	var visits agent.Visits
	_, _ = statefile.Scan(agent.SignalLog(in.StateDir), 0, func(line []byte, _ int64) {
		var event agent.Event
		if !bytes.Contains(line, []byte(agent.Opened)) || json.Unmarshal(line, &event) != nil ||
			event.Type != agent.Opened {
			return
		}
		visits = visits.Enter(agent.Visit{ID: event.Conversation, Began: event.Began})
	})
	return visits
}

func isStored(_ context.Context, in agent.Instance, id string) (bool, error) {
	return len(mainTranscripts(in, id)) > 0, agent.CheckUUID(id)
}

// The CLI keeps no transcript open, so its status files tell the most.
func useOf(in agent.Instance, id string) (agent.Use, error) {
	if err := agent.CheckUUID(id); err != nil {
		return agent.Use{}, err
	}
	use := agent.Use{Paths: filesOf(in, id)}
	moved := false
	for _, other := range allStatuses(in) {
		if other.isLive() && other.SessionID == id {
			use.PIDs = append(use.PIDs, other.PID)
		} else if other.isLive() && opens(proc.Argv(other.PID), id) {
			moved = true
		}
	}
	// The command line speaks for a claude that is still starting, but not for one that has since moved on.
	use.IsHolder = func(argv []string) bool { return !moved && opens(argv, id) }
	return use, nil
}

func opens(argv []string, id string) bool {
	line := " " + strings.Join(argv, " ") + " "
	flags := []string{"--resume ", "--resume=", "-r ", "--session-id ", "--session-id="}
	return slices.ContainsFunc(flags, func(flag string) bool { return strings.Contains(line, " "+flag+id+" ") })
}

// isLive tells a running claude from a stale file whose pid is another process's now.
func (s status) isLive() bool {
	process, err := proc.Identify(s.PID)
	if s.PID <= 0 || errors.Is(err, proc.ErrGone) {
		return false
	}
	// Only Linux's starts, in clock ticks, can be compared. In doubt the conversation is in use.
	inTicks := s.ProcStart != "" && strings.Trim(s.ProcStart, "0123456789") == "" &&
		strings.Contains(process.Start, "/")
	return !inTicks || strings.HasSuffix(process.Start, "/"+s.ProcStart)
}

// filesOf lists everything that belongs to this conversation alone. The transcript comes last, so that a purge
// that is cut short still shows as undone.
func filesOf(in agent.Instance, id string) []string {
	scratch := fmt.Sprintf("claude-%d/*/%s", os.Getuid(), id)
	paths := agent.Glob(cmp.Or(os.Getenv("CLAUDE_CODE_TMPDIR"), os.TempDir()), scratch)
	return append(paths, agent.Glob(home(in), "session-env/"+id, "file-history/"+id, "image-cache/"+id, "tasks/"+id,
		"todos/"+id+"-*.json", "debug/"+id+".txt", "projects/*/"+id, "projects/*/"+id+".jsonl")...)
}

func purge(_ context.Context, in agent.Instance, id string) error {
	if err := agent.CheckUUID(id); err != nil {
		return err
	}
	return errors.Join(purgeHistory(home(in), id), agent.RemoveAll(filesOf(in, id)))
}

var contentHash = text.Pattern(`^[0-9a-f]+$`)

// purgeHistory removes the conversation's prompts, and the pasted texts that no other prompt refers to.
func purgeHistory(home, id string) error {
	own, shared := map[string]bool{}, map[string]bool{}
	err := agent.RemoveLines(filepath.Join(home, "history.jsonl"), func(line []byte) bool {
		var prompt struct {
			SessionID      string
			PastedContents map[string]struct{ ContentHash string }
		}
		_ = json.Unmarshal(line, &prompt)
		pastes := shared
		if prompt.SessionID == id {
			pastes = own
		}
		for _, paste := range prompt.PastedContents {
			pastes[paste.ContentHash] = true
		}
		return prompt.SessionID == id
	})
	if err != nil {
		return err
	}
	var pastes []string
	for hash := range own {
		if !shared[hash] && contentHash().MatchString(hash) {
			pastes = append(pastes, filepath.Join(home, "paste-cache", hash+".txt"))
		}
	}
	return agent.RemoveAll(pastes)
}
