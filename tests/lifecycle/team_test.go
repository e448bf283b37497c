package lifecycle

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fsnotify/fsnotify"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

// personsID is a conversation that no agent of the team began. Each world has its own, because a purge looks for
// holders on the whole machine.
func personsID(w *rig.World) string {
	return fmt.Sprintf("0a0a0a0a-1b1b-4c2c-8d3d-%.6x", sha256.Sum256([]byte(w.Dir)))
}

// resident creates a scripted claude whose conversation is on disk.
func resident(w *rig.World, name string, flags ...string) *rig.Agent {
	w.T.Helper()
	return w.Create(rig.Spec{Name: name, Kind: "claude", Role: "creator", Onboard: true, Flags: flags})
}

// outsider starts a scripted claude that MAM does not know, in the repository, and gives it one turn.
func outsider(w *rig.World, args ...string) *rig.Process {
	w.T.Helper()
	log := w.Agent(rig.Spec{Name: "outsider"})
	turns := len(log.Log(script.TurnEnded))
	process, press := w.Command("scripted-agent", args...).With("MAM_SESSION=outsider").StartAtKeyboard()
	process.Prints("? for shortcuts")
	press("Mine.\r")
	log.Logs(turns+1, script.TurnEnded)
	return process
}

// storePersonsConversation puts personsID on disk, in the project folder that the team uses too.
func storePersonsConversation(w *rig.World) {
	w.T.Helper()
	end(outsider(w, "--session-id", personsID(w)))
}

func end(process *rig.Process) {
	process.Signal(syscall.SIGTERM)
	process.Wait()
}

// moveOn is a person who types /clear or /resume, and then a line. It returns the conversation that the agent is in.
// The row is left to find out by itself.
func moveOn(w *rig.World, a *rig.Agent, command string) string {
	w.T.Helper()
	line := fmt.Sprint("Line ", len(a.Lines()), " of ", a.Name, ".")
	a.Type(command + "\r")
	a.Chat(line)
	for id, content := range contents(w) {
		if strings.Contains(content, line) {
			return id
		}
	}
	w.T.Fatalf("no conversation holds %q", line)
	return ""
}

// contents maps each stored conversation to its bytes.
func contents(w *rig.World) map[string]string {
	stored := w.Transcripts()
	for id, file := range stored {
		stored[id] = w.Read(file)
	}
	return stored
}

// wantGone wants these conversations gone since before, and every other byte for byte as it was.
func wantGone(t *testing.T, w *rig.World, before map[string]string, ids ...string) {
	t.Helper()
	want := maps.Clone(before)
	for _, id := range ids {
		assert.Assert(t, want[id] != "", "%s was never stored", id)
		delete(want, id)
	}
	assert.DeepEqual(t, contents(w), want)
}

// wantUnchanged wants do to leave the repository, .mam/ and every conversation as they were.
func wantUnchanged(t *testing.T, w *rig.World, do func()) {
	t.Helper()
	files, stored := w.Fingerprint(), contents(w)
	do()
	assert.DeepEqual(t, w.Fingerprint(), files)
	wantGone(t, w, stored)
}

func resetTeam(w *rig.World) *rig.Command { return w.Wrapper("reset.sh", "--yes") }

func storedConversations(w *rig.World) []string { return slices.Sorted(maps.Keys(w.Transcripts())) }

// wantRenewed wants the agent to run once, onboarded, in a conversation that is on disk, and the old one gone.
func wantRenewed(t *testing.T, w *rig.World, a *rig.Agent, old string) {
	t.Helper()
	now, jobs := a.Status(), a.Jobs()
	assert.Equal(t, now.Status+now.Drift, "running", a.Name)
	assert.Assert(t, cmp.Len(a.Live(), 1), a.Name)
	assert.Assert(t, now.ConversationID != "" && now.ConversationID != old, a.Name)
	assert.Equal(t, jobs[len(jobs)-1].Kind+" "+jobs[len(jobs)-1].Status, "onboard completed")
	assert.Equal(t, w.Transcripts()[old], "")
	if a.Kind == "claude" {
		assert.Assert(t, cmp.Contains(w.Read(w.Transcripts()[now.ConversationID]), jobs[len(jobs)-1].ID))
	}
}

// watchWrites tells of each file that appears in .mam/: a state file's temporary copy, and then the file itself.
func watchWrites(w *rig.World) (_ <-chan string, stop func()) {
	w.T.Helper()
	watcher, err := fsnotify.NewWatcher()
	w.Must(err)
	w.Must(watcher.Add(w.Path(".mam")))
	writes := make(chan string, 10000)
	go func() {
		defer close(writes)
		for event := range watcher.Events {
			if event.Has(fsnotify.Create) {
				writes <- event.Name
			}
		}
	}()
	return writes, func() { _ = watcher.Close() }
}
