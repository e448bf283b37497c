//go:build agents

package agents

import (
	"slices"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
)

// TestContract is the life of an agent, which is the same for every kind.
func TestContract(t *testing.T) {
	each(t, clis, func(t *testing.T, w *world, c *cli) {
		const secret = "The password is swordfish."
		w.create(c, "bystander", "reviewer")
		w.create(c, "agent", "creator")
		id, bystanderID := w.conversation("agent"), w.conversation("bystander")
		assert.Assert(t, id != bystanderID)

		w.submit("bystander", "Say something.").Run().OK().Says("Report of job")
		w.stop("bystander")
		bystanderBefore := c.stored(w, bystanderID)
		assert.Assert(t, bystanderBefore != "")

		w.model.Use(taking(model.Reply{Write: &model.File{Path: w.Path("made.txt"), Content: "made\n"}}))
		w.submit("agent", secret).Run().OK().Says("Results:")
		assert.Equal(t, w.Read("made.txt"), "made\n")
		w.model.Use(taking())

		w.stop("agent")
		assert.Equal(t, w.Session("agent").Status, "stopped")
		w.Mam("resume", "--session", "agent").Run().OK()
		assert.Assert(t, w.recalls("agent", secret), "the resumed agent has lost its earlier turn")
		assert.Equal(t, w.conversation("agent"), id)
		assert.Assert(t, c.stored(w, id) != "")
		w.wantTokensAsReported()

		w.purge("agent").Run().OK()
		assert.Equal(t, w.Session("agent").Status, "terminated")
		assert.Equal(t, c.stored(w, id), "")
		assert.Assert(t, c.stored(w, bystanderID) == bystanderBefore, "the purge changed another conversation")

		w.create(c, "agent", "creator")
		assert.Assert(t, !w.recalls("agent", secret), "the new agent remembers the purged one's turn")
		assert.Assert(t, w.conversation("agent") != id)
		w.wantNoPrompts()
	})
}

func (w *world) wantNoPrompts() {
	w.t.Helper()
	for _, job := range w.Jobs() {
		assert.Assert(w.t, !slices.Contains(w.Events(job.ID), "permission_required"), "%+v raised a prompt", job)
	}
}
