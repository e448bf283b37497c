package lifecycle

import (
	"fmt"
	"os"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestPurgeAsksFirst(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := resident(w, "maker")
	a.Becomes("idle")
	wantUnchanged(t, w, func() {
		a.Stop("--purge-conversation").Input("y\n").Run().Exits(3).Says("--yes")
		a.Stop("--purge-conversation", "--yes", "--conversation-id", personsID(w)).Run().Exits(2)
		for _, answer := range []string{"\n", "n\n", "yes please\n", "\x04"} {
			asking, press := a.Stop("--purge-conversation").StartAtKeyboard()
			asking.Prints("[y/N]")
			press(answer)
			asking.Wait().Exits(3)
		}
	})
	assert.Assert(t, cmp.Len(a.Live(), 1))

	// The answer is for the agent that was named in the question.
	asking, press := a.Stop("--purge-conversation").StartAtKeyboard()
	asking.Prints("[y/N]")
	a.Purge().Run().OK()
	a.Create().Run().OK()
	press("y\n")
	asking.Wait().Exits(6).Says("created anew")
	assert.DeepEqual(t, storedConversations(w), []string{a.ID()})

	asking, press = w.Wrapper("stop_session.sh", "--session", "maker", "--purge-conversation").StartAtKeyboard()
	press("Y\n")
	asking.Wait().OK().Says("maker is terminated")
	assert.Assert(t, len(a.Live())+len(w.Transcripts()) == 0)
	a.Purge().Run().OK()
	a.Resume().Run().Exits(1).Says("was purged", "mam create")
}

func TestConversationThatNeverReachedDiskPurges(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := w.Create(rig.Spec{Name: "rev", Kind: "claude"})
	assert.Assert(t, cmp.Len(w.Transcripts(), 0))
	var purged rig.Session
	a.Stop("--purge-conversation", "--yes", "--json").Run().OK().JSON(&purged)
	assert.Equal(t, purged.Status+purged.ConversationID, "terminated")
}

func TestPurgeOfAConversationInUseNamesItsHoldersAndDeletesNothing(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := resident(w, "maker")
	first := a.ID()
	second := moveOn(w, a, "/clear")
	a.Stop().Run().OK()
	refused := func(holder *rig.Process, id, commandLine string) {
		t.Helper()
		wantUnchanged(t, w, func() {
			a.Purge().Run().Exits(4).Says(fmt.Sprintf("pid %d: ", holder.PID), commandLine, "ps axww | grep "+id)
		})
		assert.Assert(t, holder.Running())
		end(holder)
	}
	refused(w.HoldOpen(w.Transcripts()[second]), second, "tail -n 1 -f "+w.Transcripts()[second])
	// This one has no file open.
	refused(outsider(w, "--resume", first), first, "scripted-agent --resume "+first)

	lsof, err := os.Readlink(w.Bin + "/lsof")
	assert.NilError(t, err)
	assert.NilError(t, os.Remove(w.Bin+"/lsof"))
	wantUnchanged(t, w, func() { a.Purge().Run().Exits(1).Says("install lsof") })
	w.Link("lsof", lsof)

	mention := w.Command("sh", "-c", "sleep 3600; : "+first).Start()
	stored := contents(w)
	a.Purge().Run().OK()
	wantGone(t, w, stored, first, second)
	assert.Assert(t, mention.Running())
}
