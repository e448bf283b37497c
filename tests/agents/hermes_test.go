//go:build agents

package agents

import (
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
)

var hermes = register(cli{
	kind: "hermes",
	setUp: func(w *world) {
		w.Link("hermes", installed(w.World, "hermes"))
		// Its reviews of the conversation would spend tokens that belong to no job.
		w.Write(w.Home+"/.hermes/config.yaml", `model:
  default: usual
  provider: custom
  base_url: `+w.model.URL+`/v1
  api_key: dummy
  context_length: 200000
agent: {api_max_retries: 1}
memory: {nudge_interval: 0}
skills: {creation_nudge_interval: 0}
approvals: {destructive_slash_confirm: false}
model_catalog: {enabled: false}
security: {tirith_enabled: false, allow_lazy_installs: false}
`)
	},
	stored: func(w *world, id string) string {
		exported := w.Command("hermes", "sessions", "export", "-", "--session-id", id).Run().OK().Stdout
		if strings.HasPrefix(exported, "Session '"+id+"' not found") {
			exported = ""
		}
		return exported + storedInFiles(w, id)
	},
})

// threadedHooks starts the tested hermes with each call of a hook on a thread of its own, as later versions have it.
// Their maker publishes no package of those.
const threadedHooks = `
from concurrent.futures import ThreadPoolExecutor
from hermes_cli.main import main
from hermes_cli.plugins import PluginManager

inline = PluginManager.invoke_hook

def threaded(self, name, **arguments):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(inline, self, name, **arguments).result()

PluginManager.invoke_hook = threaded
main()
`

func TestHermesWithHooksOnThreadsOfTheirOwn(t *testing.T) {
	w := newWorld(t, []*cli{hermes})
	program, err := filepath.EvalSymlinks(installed(w.World, "hermes"))
	w.Must(err)
	w.Write(w.Dir+"/later-hermes", "#!"+filepath.Dir(program)+"/python"+threadedHooks)
	w.create(hermes, "rev", "reviewer", "--no-onboard", "--command", w.Dir+"/later-hermes")

	w.model.Use(taking(model.Reply{Read: w.Path("README.md")}, model.Reply{Shell: "touch touched"}))
	w.submit("rev", "Review.").Run().OK().Says("# A project", "Read-only")
	w.model.Use(taking(model.Reply{Status: 401}))
	w.submit("rev", "Review.").Run().Exits(7)
	assert.Equal(t, w.lastJob().Reason, "auth")
}
