package lifecycle

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func wantResumed(t *testing.T, a *rig.Agent, id string) {
	t.Helper()
	assert.DeepEqual(t, a.Launch().Args[:2], []string{"--resume", id})
	assert.Equal(t, a.ID(), id)
	assert.Assert(t, cmp.Len(a.Live(), 1))
}

func TestAgentsThatShareAFolderTouchOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	first, second, third := resident(w, "rev"), resident(w, "rev-2"), resident(w, "rev-3")
	stranger := outsider(w, "--session-id", personsID(w)) // the newest file
	id, others := second.ID(), []rig.Fields{first.Row(), third.Row()}
	stored := contents(w)

	second.Stop().Run().OK()
	second.Resume().Run().OK()
	wantResumed(t, second, id)
	second.Purge().Run().OK()

	wantGone(t, w, stored, id)
	assert.DeepEqual(t, []rig.Fields{first.Row(), third.Row()}, others)
	assert.Assert(t, stranger.Running() && len(first.Live())+len(third.Live()) == 2)
}

func TestResumeOpensTheConversationAfterAClearAndPurgeTakesBoth(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := resident(w, "maker")
	first := a.ID()
	second := moveOn(w, a, "/clear")
	w.Reboot()
	a.Resume().Run().OK()
	wantResumed(t, a, second)
	third := moveOn(w, a, "/clear")
	assert.Equal(t, moveOn(w, a, "/resume "+first), first)
	stored := contents(w)
	a.Purge().Run().OK()
	wantGone(t, w, stored, first, second, third)
}

func TestNestedCopyOfTheCLILeavesTheRowItsID(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a, nested := resident(w, "maker"), w.Agent(rig.Spec{Name: "nested"})
	id := a.ID()
	keys, terminal := w.Keyboard()
	a.SetJobs(rig.Jobs{
		script.Chat: fmt.Sprintf("MAM_SESSION=nested scripted-agent --session-id %s <%s &", personsID(w),
			terminal.Name()),
	})
	a.Chat("Ask a copy of yourself.")
	_, err := keys.WriteString("Help.\n")
	assert.NilError(t, err)
	nested.Logs(1, script.TurnEnded)

	w.Mam("monitor", "--once").Run().OK().Says("no drift")
	assert.Equal(t, a.Status().ConversationID, id)
	stored := contents(w)
	a.Purge().Run().OK()
	wantGone(t, w, stored, id)
	assert.Assert(t, cmp.Len(nested.Live(), 0))
}

func TestFoldersThatShareAProjectFolder(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("가나다/file", "")
	w.Write("라마바/file", "")
	a, b := resident(w, "a", "--workspace", "가나다"), resident(w, "b", "--workspace", "라마바")
	assert.Equal(t, filepath.Dir(w.Transcripts()[a.ID()]), filepath.Dir(w.Transcripts()[b.ID()]))
	b.Stop().Run().OK()
	id, stored := a.ID(), contents(w)
	a.Purge().Run().OK()
	wantGone(t, w, stored, id)
}

func TestLongConversationThatAPersonOpenedIsFollowedButNeverPurged(t *testing.T) {
	t.Parallel()
	for name, then := range map[string]func(*testing.T, *rig.World, *rig.Agent){
		"at once": func(_ *testing.T, w *rig.World, a *rig.Agent) {
			a.Purge().Run().OK().Says(personsID(w) + " stays")
		},
		"after a resume": func(t *testing.T, w *rig.World, a *rig.Agent) {
			w.Reboot()
			a.Resume().Run().OK()
			wantResumed(t, a, personsID(w))
			a.Purge().Run().OK()
		},
		"after a clear": func(_ *testing.T, w *rig.World, a *rig.Agent) {
			w.Mam("monitor", "--once").Run().OK().Says(personsID(w))
			moveOn(w, a, "/clear")
			a.Purge().Run().OK()
		},
		"by two resets": func(_ *testing.T, w *rig.World, a *rig.Agent) {
			resetTeam(w).Run().OK()
			resetTeam(w).Run().OK()
			a.Purge().Run().OK()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			storePersonsConversation(w)
			a := resident(w, "maker")
			moveOn(w, a, "/resume "+personsID(w))
			theirs := contents(w)[personsID(w)]
			then(t, w, a)
			assert.DeepEqual(t, contents(w), map[string]string{personsID(w): theirs})
		})
	}
}

func TestLongConversationThatAPersonOpenedInAnotherAgentsPaneIsNeverPurged(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	reader, early, late := resident(w, "reader"), resident(w, "early"), resident(w, "late")
	opened := []string{moveOn(w, reader, "/resume "+early.ID()), moveOn(w, reader, "/resume "+late.ID())}
	moveOn(w, reader, "/clear")

	early.Purge().Run().OK().Says(opened[0] + " stays") // before the reader's row knows
	resetTeam(w).Run().OK().Says(opened[1] + " stays")  // after the reader's row was replaced

	assert.DeepEqual(t, storedConversations(w), slices.Sorted(slices.Values(append(opened, reader.ID(), late.ID()))))
}
