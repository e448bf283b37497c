//go:build agents

package agents

import (
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
)

func TestQuartetPurgesWhatItBeganAndNothingElse(t *testing.T) {
	each(t, quartet, func(t *testing.T, w *world, c *cli) {
		w.create(c, "agent", "creator", "--no-onboard", "--permissions", "full")
		theirs := w.startNestedCopy(c)
		first := w.conversation("agent")
		assert.Assert(t, first != theirs)

		w.model.Use(taking())
		w.enter("agent", map[bool]string{true: "/clear", false: "/new"}[c == agy])
		assert.Assert(t, !w.recalls("agent", "Start a copy."))
		second := w.conversation("agent")
		assert.Assert(t, second != first)

		w.opens(c, theirs)
		assert.Assert(t, w.recalls("agent", "Nested words."))
		assert.Equal(t, w.conversation("agent"), theirs)
		w.stop("agent")
		before := c.stored(w, theirs)

		flag := map[*cli]string{opencode: "--session", grok: "--resume", hermes: "--resume", agy: "--conversation"}[c]
		w.Tmux("new-session", "-d", "-s", "holder", "--", w.Bin+"/"+c.kind, flag, first).Run().OK()
		pid := strings.TrimSpace(w.Tmux("display-message", "-p", "-t", "=holder:", "#{pane_pid}").Run().OK().Stdout)
		w.Until("the holder runs", func() bool {
			return strings.Contains(w.Command("ps", "-o", "args=", "-p", pid).Run().Stdout, c.kind+" "+flag)
		})
		w.purge("agent").Run().Exits(4).Says("pid " + pid)

		w.purgeAfterReboot("agent").OK().Says(theirs + " stays")
		assert.Equal(t, c.stored(w, first)+c.stored(w, second), "")
		assert.Assert(t, strings.Contains(before, "Nested words.") && c.stored(w, theirs) == before)
	})
}

// startNestedCopy has the agent run its own CLI once, and returns that conversation, which is not the agent's.
func (w *world) startNestedCopy(c *cli) string {
	// The paths are whole, since hermes runs a login shell, whose PATH is the machine's.
	const agyID = "22222222-2222-4222-8222-222222222222"
	const agyFile = "~/.gemini/antigravity-cli/conversations/" + agyID + ".db"
	nested := map[*cli]struct{ command, id string }{
		opencode: {w.Bin + "/opencode run --title Theirs --format json 'Nested words.'", `ses_\w+`},
		grok:     {w.Bin + "/grok --output-format json -p 'Nested words.'", `[0-9a-f-]{36}`},
		hermes:   {w.Bin + "/hermes chat -Q -q 'Nested words.'", `\d{8}_\d{6}_\w+`},
		agy:      {`echo '[{"role":"user","content":"Nested words."}]' > ` + agyFile + "; echo " + agyID, agyID},
	}[c]
	w.model.Use(taking(model.Reply{Shell: nested.command + " </dev/null 2>&1"}))
	result := w.submit("agent", "Start a copy.").Run().OK()
	id := regexp.MustCompile(nested.id).FindString(result.Stdout)
	assert.Assert(w.t, id != "", "%s", result)
	return id
}

// opens is a person opening another conversation in the agent's pane.
func (w *world) opens(c *cli, id string) {
	pane := w.Session("agent").Pane.ID
	if c == opencode {
		w.enter("agent", "/sessions")
		w.shows(pane, "Theirs")
		w.Mux.Type(w.World, pane, "Theirs")
		w.Until("the list narrows", func() bool { // the side bar goes on showing one of the other titles
			screen := w.Mux.Screen(w.World, pane)
			return strings.Count(screen, "Theirs") > 1 && strings.Count(screen, "Scripted") <= 1
		})
		w.Mux.Type(w.World, pane, "\r")
		w.shows(pane, "Nested words.")
		return
	}
	if c == grok {
		w.enter("agent", "/resume")
		w.shows(pane, "to search")
		w.Mux.Type(w.World, pane, "f") // the list of headless sessions
		w.shows(pane, "Nested words.")
		w.Mux.Type(w.World, pane, "\r")
	} else {
		w.enter("agent", "/resume "+id)
	}
	w.Until("the agent follows", func() bool {
		w.Mam("monitor", "--once").Run()
		return w.Session("agent").ConversationID == id
	})
}
