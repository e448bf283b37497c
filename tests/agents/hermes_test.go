//go:build agents

package agents

import "strings"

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
