//go:build agents

package agents

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
)

// A CLI stores a conversation with the folder where it began, and might go on working there.
func TestAgentWorksInTheNewFolderAfterAMove(t *testing.T) {
	each(t, clis, func(t *testing.T, w *world, c *cli) {
		const secret = "The password is swordfish."
		w.create(c, "agent", "creator", "--no-onboard")
		w.submit("agent", secret).Run().OK()
		w.stop("agent")
		former := w.Repo
		w.Repo = w.Dir + "/moved"
		w.Must(os.Rename(former, w.Repo))

		resumed := w.Mam("resume", "--session", "agent").Run().OK()

		w.model.Use(taking(model.Reply{Shell: "touch made.txt"}))
		recalled := w.recalls("agent", secret)
		assert.Equal(t, recalled, c == claude || c == codex || c == hermes)
		assert.Equal(t, recalled, !strings.Contains(resumed.Stdout, "started anew"), resumed)
		assert.Assert(t, w.Exists("made.txt") && !w.Exists(former))
	})
}
