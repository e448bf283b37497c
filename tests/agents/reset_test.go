//go:build agents

package agents

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestResetRenewsATeamWithTwoCodexes(t *testing.T) {
	w := newProject(t)
	team := map[string]*cli{"maker": codex, "twin": codex, "rev": claude}
	w.create(codex, "maker", "creator", "--model", "small", "--label", "the team", "--writable", w.outsideFolder())
	w.create(codex, "twin", "reviewer", "--allow", testCommand, "--", "-m", "large")
	w.create(claude, "rev", "reviewer", "--allow", testCommand, "--model", "middle")
	earlier, before := w.Jobs(), w.Registry()["sessions"].([]any)
	theirs := w.personTalksTo(codex, "Words of a person.")
	bystander := codex.stored(w, theirs)
	for _, name := range []string{"maker", "twin"} {
		assert.Assert(t, w.Exists(w.Home+"/.codex/tui-thread-reference-capabilities/"+w.conversation(name)))
	}

	result := w.Wrapper("reset.sh", "--yes").With("CODEX_HOME=" + w.Tmp).Run().OK()

	table, ids := strings.Join(strings.Fields(result.Stdout), " "), map[string]bool{}
	for _, row := range before {
		old := row.(rig.Fields)
		name, oldID := old["name"].(string), old["conversation_id"].(string)
		now := w.row(name)
		ids[oldID], ids[w.conversation(name)] = true, true
		assert.Check(t, cmp.Contains(table,
			strings.Join([]string{name, team[name].kind, oldID, w.conversation(name), "yes yes"}, " ")))
		assert.Check(t, cmp.Equal(team[name].stored(w, oldID), ""), name)
		for _, key := range strings.Fields("agent role status mux server label settings") {
			assert.Check(t, cmp.DeepEqual(now[key], old[key]), key)
		}
		for path, content := range w.filesNaming(w.Home, ".jsonl") {
			assert.Check(t, !strings.Contains(content, oldID), "%s still names the conversation of %s", path, name)
		}
	}
	assert.Equal(t, len(ids), 2*len(team))
	assert.Assert(t, codex.stored(w, theirs) == bystander, "the reset changed a person's conversation")

	w.wantApprovedOnSecondTry(w.loop(0, "--task", task))
	for _, job := range w.Jobs()[len(earlier):] {
		request := w.requestsOf(job.ID)[0]
		assert.Check(t, cmp.Equal(request.Model,
			map[string]string{"maker": "small", "twin": "large", "rev": "middle"}[job.Session]))
		for _, old := range earlier {
			assert.Check(t, !request.Mentions(old.ID), "%s remembers job %s", job.Session, old.ID)
		}
	}
}

func (w *world) row(name string) rig.Fields {
	rows := w.Registry()["sessions"].([]any)
	return rows[slices.IndexFunc(rows, func(row any) bool { return row.(rig.Fields)["name"] == name })].(rig.Fields)
}
