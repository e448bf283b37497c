//go:build agents

package agents

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
)

// switches is a person changing the pane's conversation, and then talking in it.
func (w *world) switches(name, command, words string) {
	w.t.Helper()
	before := w.Session(name).Drift
	w.enter(name, command)
	w.Until(name+" changes its conversation", func() bool { return w.Session(name).Drift != before })
	w.enter(name, words)
	w.Until("the model hears "+words, func() bool {
		return slices.ContainsFunc(w.model.Exchanges(), func(e model.Exchange) bool {
			return !e.Side && e.Mentions(words) && !e.Answered.IsZero()
		})
	})
	w.becomes(name, "idle")
}

func TestClearMovesTheAgentOnAndPurgeRemovesBoth(t *testing.T) {
	t.Parallel()
	for _, c := range pair {
		for _, role := range []string{"creator", "reviewer"} {
			t.Run(c.kind+" "+role, func(t *testing.T) {
				w := newWorld(t, []*cli{c})
				w.create(c, "agent", role, "--no-onboard")
				w.submit("agent", "Words of A.").Run().OK()
				a := w.conversation("agent")
				w.switches("agent", "/clear", "Words of B.")
				w.stop("agent")
				b := w.conversation("agent")
				assert.Assert(t, a != b)

				w.Mam("resume", "--session", "agent").Run().OK()
				assert.Assert(t, w.recalls("agent", "Words of B."))
				assert.Assert(t, !w.requestsOf(w.lastJob().ID)[0].Mentions("Words of A."))

				w.purge("agent").Run().OK()
				assert.Equal(t, c.stored(w, a)+c.stored(w, b), "")
			})
		}
	}
}

func TestConversationThatAPersonOpenedSurvivesAPurge(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.create(c, "agent", "creator")
		own := w.conversation("agent")
		// It is younger than the agent, and made in the same folder.
		theirs := w.personTalksTo(c, "Words of a person.")

		w.switches("agent", "/resume "+theirs, "More words of a person.")
		assert.Assert(t, w.recalls("agent", "Words of a person."))
		assert.Equal(t, w.conversation("agent"), theirs)
		w.stop("agent")
		before := c.stored(w, theirs)

		w.purge("agent").Run().OK().Says(theirs + " stays")
		assert.Equal(t, c.stored(w, own), "")
		assert.Assert(t, strings.Contains(before, "More words of a person.") && c.stored(w, theirs) == before)
	})
}

// personTalksTo runs the CLI once without MAM, and returns the conversation's ID.
func (w *world) personTalksTo(c *cli, words string) string {
	w.t.Helper()
	w.Command(c.kind, map[*cli]string{claude: "-p", codex: "exec"}[c], words).Run().OK()
	for path, content := range w.filesNaming(w.Home, ".jsonl") {
		if name := strings.TrimSuffix(path, ".jsonl"); strings.Contains(content, words) &&
			!strings.HasSuffix(name, "history") {
			return name[len(name)-36:]
		}
	}
	w.t.Fatalf("%s stored no conversation", c.kind)
	return ""
}

func TestPurgeIsRefusedWhileAnotherProcessHasTheConversation(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.create(c, "agent", "creator")
		id := w.conversation("agent")
		w.stop("agent")

		w.model.Use(func(model.Request) model.Reply { return stall })
		holder := w.Command(c.kind, map[*cli][]string{
			claude: {"-p", "--resume", id, "Go on."},
			// The conversation names a permission profile that only MAM's launch defines.
			codex: {"exec", "-s", "read-only", "resume", id, "Go on."},
		}[c]...).Start()
		w.awaitStall()
		w.purge("agent").Run().Exits(4).Says(fmt.Sprint("pid ", holder.PID), id)
		assert.Assert(t, holder.Running() && c.stored(w, id) != "")

		w.purgeAfterReboot("agent").OK()
		assert.Equal(t, c.stored(w, id), "")
	})
}

func TestResumeAndPurgeUseTheHomeOfTheLaunch(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		variable := map[*cli]string{claude: "CLAUDE_CONFIG_DIR", codex: "CODEX_HOME"}[c]
		first, second := w.Dir+"/first [home]", w.Dir+"/second"
		configureCodex(w, first)
		w.Write(first+"/.claude.json", `{"hasCompletedOnboarding":true}`)
		w.Write(second+"/untouched", "")
		w.Setenv(variable, first)
		w.create(c, "agent", "creator", "--no-onboard")
		w.submit("agent", "Earlier words.").Run().OK()
		id := w.conversation("agent")
		assert.Assert(t, strings.Contains(c.stored(w, id), first))

		w.Reboot()
		w.Setenv(variable, second)
		w.Mam("resume", "--session", "agent").Run().OK()
		assert.Assert(t, w.recalls("agent", "Earlier words."))
		w.purge("agent").Run().OK()
		assert.Equal(t, c.stored(w, id), "")
		for path, content := range w.filesNaming(first, ".jsonl") {
			assert.Assert(t, !strings.Contains(content, id), "%s still names the conversation", path)
		}
		assert.Equal(t, len(w.filesNaming(second, second+"/")), 1)
	})
}

func TestDeletedConversationIsNotReportedAsResumed(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.create(c, "unused", "reviewer", "--no-onboard")
		w.stop("unused")
		w.Mam("resume", "--session", "unused").Run().OK()
		w.submit("unused", "Work.").Run().OK()
		w.stop("unused")

		for path := range w.filesNaming(w.Home, w.conversation("unused")) {
			w.Must(os.RemoveAll(path))
		}
		w.Mam("resume", "--session", "unused").Run().Exits(1).Says("no longer exists")
	})
}

func TestNestedCopyLeavesTheRowAlone(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.create(c, "agent", "creator", "--permissions", "full")
		id := w.conversation("agent")
		w.model.Use(taking(model.Reply{
			Shell: w.Bin + "/" + map[*cli]string{claude: "claude -p", codex: "codex exec"}[c] +
				" 'Nested words.' </dev/null",
		}))
		w.submit("agent", "Work.").Run().OK()
		w.stop("agent")
		assert.Equal(t, w.conversation("agent"), id)

		w.purge("agent").Run().OK()
		assert.Equal(t, c.stored(w, id), "")
		assert.Assert(t, strings.Contains(c.stored(w, ".jsonl"), "Nested words."),
			"the nested copy's conversation is gone")
	})
}

func TestCodexForkKeepsItsParentFromAPurge(t *testing.T) {
	w := newWorld(t, []*cli{codex})
	w.create(codex, "agent", "creator")
	id := w.conversation("agent")
	w.stop("agent")
	w.Command("codex", "exec", "fork", id, "Forked words.").Run().OK()
	before := codex.stored(w, id)
	w.purge("agent").Run().Exits(4).Says("forked")
	assert.Assert(t, codex.stored(w, id) == before)
}
