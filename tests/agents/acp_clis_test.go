//go:build agents

package agents

import "fmt"

var gemini = register(cli{
	kind: "gemini",
	setUp: func(w *world) {
		w.linkWithNode("gemini")
		w.Setenv("GEMINI_API_KEY", "dummy")
		w.Setenv("GOOGLE_GEMINI_BASE_URL", w.model.URL)
		w.Write(w.Home+"/.gemini/settings.json", `{
  "model": {"name": "gemini-2.5-pro"}, "general": {"enableAutoUpdate": false},
  "privacy": {"usageStatisticsEnabled": false}, "security": {"auth": {"selectedType": "gemini-api-key"}}
}`)
	},
	// Its files are named after the start of the ID.
	stored: func(w *world, id string) string { return w.contentOf(w.Home+"/.gemini/tmp", id[:8]) },
})

var qwen = register(cli{
	kind: "qwen",
	setUp: func(w *world) {
		w.linkWithNode("qwen")
		w.Setenv("OPENAI_API_KEY", "dummy")
		w.Setenv("OPENAI_BASE_URL", w.model.URL+"/v1")
		w.Setenv("OPENAI_MODEL", "scripted")
		w.Write(w.Home+"/.qwen/settings.json",
			`{"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}}`)
	},
	stored: func(w *world, id string) string { return w.contentOf(w.Home+"/.qwen/projects", id) },
})

var copilot = register(cli{
	kind: "copilot",
	setUp: func(w *world) {
		w.linkWithNode("copilot")
		w.Setenv("COPILOT_OFFLINE", "true")
		w.Setenv("COPILOT_AUTO_UPDATE", "false")
		w.Setenv("COPILOT_PROVIDER_BASE_URL", w.model.URL+"/v1")
		w.Setenv("COPILOT_PROVIDER_API_KEY", "dummy")
		w.Setenv("COPILOT_MODEL", "scripted")
	},
	stored: func(w *world, id string) string { return w.contentOf(w.Home+"/.copilot/session-state", id) },
})

var kimi = register(cli{
	kind: "kimi",
	setUp: func(w *world) {
		w.linkWithNode("kimi")
		w.Setenv("KIMI_DISABLE_TELEMETRY", "1")
		w.Setenv("KIMI_CODE_NO_AUTO_UPDATE", "1")
		w.Setenv("KIMI_MODEL_NAME", "scripted")
		w.Setenv("KIMI_MODEL_API_KEY", "dummy")
		w.Setenv("KIMI_MODEL_PROVIDER_TYPE", "openai")
		w.Setenv("KIMI_MODEL_BASE_URL", w.model.URL+"/v1")
	},
	// A conversation is a folder. Its index keeps empty files that have the ID in their names.
	stored: func(w *world, id string) string { return w.contentOf(w.Home+"/.kimi-code/sessions", id+"/") },
})

// linkWithNode puts a CLI on the world's PATH, with the Node.js that install.sh supplies.
func (w *world) linkWithNode(executable string) {
	w.Link(executable, installed(w.World, executable))
	w.Link("node", installed(w.World, "node22"))
}

// contentOf is all the files below dir that have words in their path, and is empty if there are none.
func (w *world) contentOf(dir, words string) string {
	if files := w.filesNaming(dir, words); len(files) > 0 {
		return fmt.Sprint(files)
	}
	return ""
}
