//go:build agents

package agents

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

var opencode = register(cli{
	kind: "opencode",
	setUp: func(w *world) {
		w.Link("opencode", installed(w.World, "opencode"))
		w.Setenv("OPENCODE_DISABLE_AUTOUPDATE", "1")
		w.Setenv("OPENCODE_DISABLE_MODELS_FETCH", "1")
		w.Write(w.Home+"/.config/opencode/opencode.json", `{
  "$schema": "https://opencode.ai/config.json", "share": "disabled", "model": "scripted/usual", "enabled_providers": ["scripted"],
  "permission": {"edit": "allow", "bash": "allow"},
  "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "models": {"usual": {}, "chosen": {}},
    "options": {"baseURL": "`+w.model.URL+`/v1", "apiKey": "dummy"}}}
}`)
	},
	stored: func(w *world, id string) string {
		return w.queryOpencode(fmt.Sprintf("SELECT id FROM session WHERE id = '%s' UNION ALL SELECT data FROM part WHERE session_id = '%[1]s'", id))
	},
})

// queryOpencode returns the rows without their heading.
func (w *world) queryOpencode(sql string) string {
	out := w.Command("opencode", "db", "--pure", sql).With("XDG_STATE_HOME=" + w.Tmp).Run().OK().Stdout
	_, rows, _ := strings.Cut(out, "\n")
	return strings.TrimSpace(rows)
}

func TestOpencodeListsTheSkillsAndItsServiceIsNoHolder(t *testing.T) {
	w := newWorld(t, []*cli{opencode})
	w.create(opencode, "agent", "creator")
	system := w.requestsOf(w.lastJob().ID)[0].System
	for _, skill := range strings.Fields("create stop resume status monitor delegate-job loop reset update") {
		assert.Check(t, strings.Contains(system, "<name>multi-agent-mux-"+skill+"</name>"), "opencode does not list the skill %s", skill)
	}
	id := w.conversation("agent")
	w.stop("agent")

	// The tested version has no --service, so a script with that command line holds the database in its place.
	w.Write(w.Dir+"/service/opencode", "#!/bin/sh\nexec 3<\"$HOME/.local/share/opencode/opencode.db\"\necho serving\nwhile sleep 1; do :; done\n")
	service := w.Command(w.Dir+"/service/opencode", "serve", "--service", "--session", id).Start()
	service.Prints("serving")
	w.purge("agent").Run().OK()
	assert.Assert(t, service.Running())
	assert.Equal(t, opencode.stored(w, id), "")
}
