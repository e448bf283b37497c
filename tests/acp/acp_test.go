// Package acp tests the kind acp with a scripted agent that speaks the protocol, well or badly.
package acp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

type world struct{ *rig.World }

func newWorld(t *testing.T, options ...rig.Option) world {
	t.Parallel()
	return withAgent(rig.New(t, options...))
}

func withAgent(w *rig.World) world {
	w.Link("acp-agent", filepath.Join(filepath.Dir(w.ScriptedAgent), "acp-agent"))
	return world{w}
}

func (w world) create(name, role, command string, flags ...string) *rig.Command {
	return w.Mam(append([]string{
		"create", "--agent", "acp", "--session", name, "--role", role, "--command", command, "--no-onboard",
	}, flags...)...)
}

// submit gives the agent a job whose steps are separated by "; ".
func (w world) submit(name, steps string, flags ...string) *rig.Command {
	prompt := "do: " + strings.ReplaceAll(steps, "; ", "\ndo: ")
	return w.Mam(append([]string{"job", "submit", "--agent-session", name, "--prompt", prompt}, flags...)...)
}

func (w world) lastJob() rig.Job {
	jobs := w.Jobs()
	return jobs[len(jobs)-1]
}

func (w world) purge(name string) *rig.Command {
	return w.Mam("stop", "--session", name, "--purge-conversation", "--yes")
}

func (w world) press(name, keys string) { w.Mux.Type(w.World, w.Session(name).Pane.ID, keys) }

func (w world) shows(name, words string) {
	w.T.Helper()
	pane := w.Session(name).Pane.ID
	w.Until(name+" shows "+words, func() bool { return strings.Contains(w.Mux.Screen(w.World, pane), words) })
}

func TestConversationIsResumedAndPurged(t *testing.T) {
	rig.EachMux(t, func(t *testing.T, base *rig.World) {
		w := withAgent(base)
		w.create("maker", "creator", "acp-agent --store "+w.Tmp, "--model", "chosen").Run().OK().Says("cannot enforce")
		id := w.Session("maker").ConversationID
		w.submit("maker", "recall").Run().OK().Says(`This is prompt 1, for the model "chosen".`)
		var job struct{ Tokens int }
		w.Mam("job", "status", "--job", w.lastJob().ID, "--json").Run().OK().JSON(&job)
		assert.Equal(t, job.Tokens, 120)

		w.Mam("stop", "--session", "maker").Run().OK()
		w.Mam("resume", "--session", "maker").Run().OK()
		report := w.submit("maker", "recall").Run().OK().Says(`This is prompt 2, for the model "chosen".`)
		assert.Assert(t, !strings.Contains(report.Stdout, "history"), "the replayed history is in the report")
		assert.Equal(t, w.Session("maker").ConversationID, id)

		w.purge("maker").Run().OK()
		assert.Assert(t, !w.Exists(filepath.Join(w.Tmp, id)))
	})
}

func TestWhatAnAgentDoesNotOfferIsSaid(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"first", "second"} {
		w.create(name, "reviewer", "acp-agent").Run().OK()
		w.submit(name, "recall").Run().OK()
	}
	w.Mam("stop", "--session", "first").Run().OK()
	w.Mam("resume", "--session", "first").Run().OK().Says("cannot open a conversation again")
	w.submit("first", "recall").Run().OK().Says("This is prompt 1")
	w.purge("first").Run().OK().Says("cannot delete")

	// The first prompt after a reset is the onboarding.
	w.submit("second", "recall").Run().OK().Says("This is prompt 2")
	w.Wrapper("reset.sh", "--yes").Run().OK().Says("cannot delete")
	w.submit("second", "recall").Run().OK().Says("This is prompt 2")
}

func TestLostConversationIsNotReplaced(t *testing.T) {
	w := newWorld(t)
	w.create("maker", "creator", "acp-agent --store "+w.Tmp).Run().OK()
	w.submit("maker", "recall").Run().OK()
	id := w.Session("maker").ConversationID
	w.Mam("stop", "--session", "maker").Run().OK()
	w.Must(os.Remove(filepath.Join(w.Tmp, id)))
	w.Mam("resume", "--session", "maker").Run().Exits(1).Says("No such conversation")
	assert.Equal(t, w.Session("maker").ConversationID, id)
	w.purge("maker").Run().OK()
}

func TestRequestsAreAnsweredByLevel(t *testing.T) {
	w := newWorld(t)
	for _, level := range []string{"read-only", "workspace", "full"} {
		w.create(level, "creator", "acp-agent", "--permissions", level, "--allow", "make test").Run().OK()
	}
	w.submit("read-only", "ask edit a.txt").Run().OK().Says("edit a.txt: refused")
	w.submit("read-only", "ask execute make test").Run().OK().Says("make test: allowed")
	w.submit("workspace", "ask edit a.txt").Run().OK().Says("edit a.txt: allowed")
	w.submit("workspace", "ask-and-stop execute rm x").Run().OK().Says("refused", "Go on without it")
	w.submit("full", "ask execute rm x").Run().OK().Says("rm x: allowed")
}

func TestPersonTypesAndInterrupts(t *testing.T) {
	w := newWorld(t)
	w.create("maker", "creator", "acp-agent").Run().OK()
	w.press("maker", "Good mor")
	w.shows("maker", "Good mor")
	w.submit("maker", "say no").With("MAM_BLOCKED_WAIT_S=0").Run().Exits(7).Says("input box")
	w.Mam("job", "cancel", "--job", w.lastJob().ID).Run().OK()
	w.press("maker", "ning\r")
	w.shows("maker", "Heard: Good morning")

	waiter := w.submit("maker", `say \e[2JThinking; ask think x; await-cancel`).Start()
	w.shows("maker", "[2JThinking")
	w.press("maker", "\x03")
	waiter.Wait().Exits(1)
	assert.Equal(t, w.lastJob().Reason, "interrupted")
	w.submit("maker", "say again").Run().OK()
}

func TestLoginIsLeftToAPerson(t *testing.T) {
	w := newWorld(t)
	key := filepath.Join(w.Tmp, "key")
	w.create("maker", "creator", "acp-agent --login "+key).Run().Exits(7).Says("log in")
	w.Write(key, "")
	w.press("maker", "\r")
	w.shows("maker", "is open")
	w.submit("maker", "say ready").Run().OK()
}

func TestConversationOutlastsADeletedStateFolder(t *testing.T) {
	w := newWorld(t)
	w.create("keeps", "reviewer", "acp-agent --store "+w.Tmp).Run().OK()
	w.create("forgets", "reviewer", "acp-agent").Run().OK()
	w.submit("keeps", "recall").Run().OK()
	w.submit("forgets", "recall").Run().OK()
	w.Must(os.RemoveAll(w.Path(".mam")))
	w.Mam("install").Run().OK()

	w.Mam("resume", "--session", "keeps").Run().OK()
	w.submit("keeps", "recall").Run().OK().Says("This is prompt 2")
	w.Mam("resume", "--session", "forgets").Run().OK().Says("cannot open a conversation again")
	w.submit("forgets", "recall").Run().OK().Says("This is prompt 1")
}
