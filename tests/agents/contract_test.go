//go:build agents

package agents

import (
	"slices"
	"strings"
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
		assert.Equal(t, strings.Contains(w.lastRequest().System, "You are agent,"), slices.Contains(instructed, c))
		assert.Assert(t, c.stored(w, id) != "")
		if c != kimi { // which reports none
			w.wantTokensAsReported()
		}
		w.wantInterrupted("agent")

		purged := w.purge("agent").Run().OK()
		assert.Equal(t, w.Session("agent").Status, "terminated")
		if slices.Contains(cannotDelete, c) {
			purged.Says("cannot delete", id)
		} else {
			assert.Equal(t, c.stored(w, id), "")
		}
		assert.Assert(t, c.stored(w, bystanderID) == bystanderBefore, "the purge changed another conversation")

		w.create(c, "agent", "creator", "--no-onboard")
		w.stop("agent") // It has had no turn, as after `mam up`.
		w.Mam("resume", "--session", "agent").Run().OK()
		assert.Assert(t, !w.recalls("agent", secret), "the new agent remembers the purged one's turn")
		w.wantToldOnce("You are agent, a creator")
		assert.Assert(t, w.conversation("agent") != id)
		w.wantNoPrompts()
	})
}

// instructed lists the CLIs that get standing instructions at launch.
var instructed = []*cli{claude, codex, opencode, grok, hermes}

func (w *world) lastRequest() model.Request {
	w.t.Helper()
	requests := w.requestsOf(w.lastJob().ID)
	return requests[len(requests)-1].Request
}

// wantToldOnce wants the words before the model's eyes at the end of the last job, and not paid for twice.
func (w *world) wantToldOnce(words string) {
	w.t.Helper()
	request := w.lastRequest()
	count := strings.Count(request.System, words)
	for _, message := range request.Messages {
		count += strings.Count(message.Text, words)
	}
	assert.Equal(w.t, count, 1, words)
}

// cannotDelete lists the CLIs that offer no way to delete a conversation over ACP.
var cannotDelete = []*cli{gemini, qwen, copilot}

// wantInterrupted cancels a job while the model holds its answer back, and wants the agent to take the next one.
func (w *world) wantInterrupted(name string) {
	w.t.Helper()
	w.model.Use(func(model.Request) model.Reply { return stall })
	w.submit(name, "Work.", "--detach").Run().OK()
	w.awaitStall()
	w.model.Use(taking())
	w.Mam("job", "cancel", "--job", w.lastJob().ID).Run().OK()
	w.submit(name, "Again.").Run().OK()
}

func (w *world) wantNoPrompts() {
	w.t.Helper()
	for _, job := range w.Jobs() {
		assert.Assert(w.t, !slices.Contains(w.Events(job.ID), "permission_required"), "%+v raised a prompt", job)
	}
}
