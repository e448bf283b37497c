//go:build agents

package agents

import (
	"maps"
	"slices"
	"strings"
)

var claude = register(cli{
	kind: "claude",
	setUp: func(w *world) {
		w.Link("claude", installed(w.World, "claude"))
		w.Write(w.Home+"/.claude.json", `{"hasCompletedOnboarding":true}`)
		w.Setenv("ANTHROPIC_BASE_URL", w.model.URL)
		w.Setenv("ANTHROPIC_AUTH_TOKEN", "dummy")
		w.Setenv("SHELL", w.Bin+"/bash")
		w.Setenv("CLAUDE_CODE_MAX_RETRIES", "0")
		for _, off := range []string{
			"DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
		} {
			w.Setenv(off, "1")
		}
	},
	stored: storedInFiles,
})

// storedInFiles is for a CLI that names a conversation's files after it.
func storedInFiles(w *world, id string) string {
	var all strings.Builder
	files := w.filesNaming(w.Dir, id)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		all.WriteString(path + "\n" + files[path])
	}
	return all.String()
}
