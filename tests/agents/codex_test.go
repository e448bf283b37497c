//go:build agents

package agents

var codex = register(cli{
	kind: "codex",
	setUp: func(w *world) {
		w.Link("codex", installed(w.World, "codex"))
		w.Setenv("SCRIPTED_KEY", "dummy")
		configureCodex(w, w.Home+"/.codex")
	},
	stored: storedInFiles,
})

func configureCodex(w *world, home string) {
	w.Write(home+"/config.toml", `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
allow_login_shell = false

[features]
api_key_model_discovery = false
daemon_updates = false
plugins = false
remote_plugin = false
apps = false

[model_providers.scripted]
name = "scripted"
base_url = "`+w.model.URL+`/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`)
}
