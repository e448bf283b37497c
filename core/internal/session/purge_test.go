package session

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/registry"
)

func (f *fixture) purgeIsRefused(name string, phrases ...string) {
	f.t.Helper()
	before := f.agent(name).Status
	err := f.purgeAgent(name)
	assert.Equal(f.t, fault.KindOf(err), fault.Refused, err)
	for _, phrase := range phrases {
		assert.ErrorContains(f.t, err, phrase)
	}
	assert.Equal(f.t, f.agent(name).Status, before)
}

func TestPurgeTakesEveryConversationThatTheAgentBeganAndNoOther(t *testing.T) {
	f := newFixture(t)
	first, neighbours, persons := f.add("a"), f.add("b"), f.store()
	f.visit("a", f.store(), true)
	f.visit("a", persons, false)
	f.visit("a", first, false)

	assert.NilError(t, f.purgeAgent("a"))

	f.wantStored(neighbours, persons)
	row := f.agent("a").Row
	assert.Assert(t, row.Status == registry.Terminated && len(row.OwnConversations()) == 0, row)
	assert.NilError(t, f.purgeAgent("a"))
}

func TestConversationThatAPersonOpenedIsFollowedButNeverPurged(t *testing.T) {
	for name, then := range map[string]func(*fixture){
		"at once":       func(*fixture) {},
		"after a clear": func(f *fixture) { f.visit("a", f.store(), true) },
		"after a stop": func(f *fixture) {
			row, err := f.Stop(t.Context(), "a", "test")
			assert.NilError(t, err)
			assert.Assert(t, row.Borrows(row.ConversationID))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.add("a")
			persons := f.visit("a", f.store(), false)
			then(f)
			assert.NilError(t, f.purgeAgent("a"))
			f.wantStored(persons)
		})
	}
}

func TestConversationThatIsOpenInAnotherPaneIsKeptBeforeAnyRowKnows(t *testing.T) {
	f := newFixture(t)
	opened, readers := f.add("a"), f.add("reader")
	f.visit("reader", opened, false)
	assert.NilError(t, f.purgeAgent("a"))
	f.wantStored(opened, readers)
	assert.Assert(t, cmp.Contains(f.notes.String(), opened+" stays"))
}

func TestProtectedConversationIsNeverAdopted(t *testing.T) {
	f := newFixture(t)
	own, directors := f.add("a"), f.store()
	assert.NilError(t, f.Protect(t.Context(), []string{directors}))
	f.visit("a", directors, false)

	row, err := f.Stop(t.Context(), "a", "test")
	assert.NilError(t, err)
	assert.Equal(t, row.ConversationID, own)
	assert.NilError(t, f.purgeAgent("a"))
	f.wantStored(directors)
}

func TestPurgeTakesSideFilesAndHistoryLinesFromTheHomeOfTheLaunch(t *testing.T) {
	f := newFixture(t)
	id, persons, home := f.add("a"), f.store(), f.home+"/.claude/"
	line := func(owner string) string { return fmt.Sprintf(`{"display":"see %s","sessionId":%q}`+"\n", id, owner) }
	theirs := line(persons) + "not JSON\r\n"
	f.write(home+"history.jsonl", line(id)+theirs+line(id))
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	kept := []string{
		home + "file-history/" + persons + "/1", os.Getenv("CLAUDE_CONFIG_DIR") + "/projects/p/" + id + ".jsonl",
	}
	for _, path := range append(kept, home+"file-history/"+id+"/1") {
		f.write(path, "a file")
	}

	assert.NilError(t, f.purgeAgent("a"))

	f.wantStored(persons)
	history, _ := os.ReadFile(home + "history.jsonl")
	assert.Equal(t, string(history), theirs)
	_, err := os.Stat(home + "file-history/" + id)
	assert.ErrorIs(t, err, os.ErrNotExist)
	for _, path := range kept {
		_, err := os.Stat(path)
		assert.NilError(t, err)
	}
}

func TestHostileIDInTheRegistryDeletesNothing(t *testing.T) {
	f := newFixture(t)
	own, recorded, persons := f.add("a"), f.add("b"), f.store()
	unrecorded := f.visit("b", f.store(), true)
	f.update(func(rows *registry.Registry) { rows.Protected = []string{" " + persons} })
	causes := map[string]string{recorded: "belongs to b", unrecorded: "belongs to b", persons: "orchestrator_uuids"}
	for _, id := range []string{
		"../..", "*", ".", "/", "--all", " ", own[:8] + "*", own + "/..", own + "\n",
		"????????-????-????-????-????????????",
	} {
		causes[id] = "is not a claude conversation ID"
	}
	for _, status := range []registry.Status{registry.Running, registry.Stopped} {
		for id, cause := range causes {
			f.edit("a", func(row *registry.Row) { row.Status, row.ConversationID, row.Earlier = status, id, nil })
			f.purgeIsRefused("a", cause, f.Root.Registry())
		}
		f.edit("a", func(row *registry.Row) { row.ConversationID, row.Earlier = own, []string{"*"} })
		f.purgeIsRefused("a", `"*"`)
	}

	// The name and the instance are text from the registry too.
	f.edit("a", func(row *registry.Row) {
		row.Name, row.Instance, row.ConversationID, row.Earlier = "../..", "../..", "", nil
	})
	assert.NilError(t, f.purgeAgent("../.."))
	assert.Assert(t, cmp.Contains(f.notes.String(), "nothing was deleted"))
	f.wantStored(own, recorded, persons, unrecorded)
	assert.Equal(t, f.agent("b").ConversationID, recorded)
}

func TestPurgeLeavesALaterAgentOfTheSameName(t *testing.T) {
	f := newFixture(t)
	id := f.add("a")
	assert.ErrorContains(t, f.Purge(t.Context(), "a", uuid.NewString(), "test"), "created anew")
	f.wantStored(id)
}

func TestNearMissOfTheProtectionRefusesThePurge(t *testing.T) {
	f := newFixture(t)
	id := f.add("a")
	stored, err := os.ReadFile(f.Root.Registry())
	assert.NilError(t, err)
	for _, attempt := range []string{
		"orchestrator-uuids: [$ID]", "Orchestrator_UUIDs: [$ID]", "orchestrator_uuid: $ID", "orchestrators: [$ID]",
		"orchestator_uuids: [$ID]", "orcestrator_uids: [$ID]", "protected: [$ID]", "    orchestrator_uuids: [$ID]",
		"    protect: true", "orchestrator_uuids: ['$ID # mine']", "orchestrator_uuids: ['$ID, $ID']",
		"orchestrator_uuids: ['{$ID}']", "orchestrator_uuids: [" + id[:13] + "]",
		"orchestrator_uuids: [" + strings.ReplaceAll(id, "-", "") + "]", "orchestrator_uuids: ['my director']",
		"orchestrator_uuids: [" + id[:20] + id[21:] + "]",
	} {
		attempt = strings.ReplaceAll(attempt, "$ID", id)
		f.write(f.Root.Registry(), strings.Replace(string(stored), "orchestrator_uuids: []", attempt, 1))
		f.purgeIsRefused("a", f.Root.Registry())
	}
	for _, attempt := range []string{"orchestrator_uuids: " + id, "orchestrator_uuids: [{id: " + id + "}]"} {
		f.write(f.Root.Registry(), strings.Replace(string(stored), "orchestrator_uuids: []", attempt, 1))
		assert.ErrorContains(t, f.Purge(t.Context(), "a", "", "test"), "is damaged")
	}
	f.wantStored(id)
}
