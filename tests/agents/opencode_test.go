//go:build agents

package agents

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

var opencode = register(cli{
	kind:  "opencode",
	setUp: func(w *world) { w.setUpOpencode("opencode") },
	stored: func(w *world, id string) string {
		return w.queryOpencode(fmt.Sprintf(
			"SELECT id FROM session WHERE id = '%s' UNION ALL SELECT data FROM part WHERE session_id = '%[1]s'", id))
	},
})

var opencode2 = register(cli{
	kind:    "opencode",
	release: "2",
	setUp:   func(w *world) { w.setUpOpencode("opencode2") },
	// It has no command for a query.
	stored: func(w *world, id string) string {
		const query = `import sqlite3, sys
for row in sqlite3.connect(sys.argv[1]).execute(
        "SELECT id FROM session_v2 WHERE id = ?1 UNION ALL SELECT data FROM session_message WHERE session_id = ?1",
        sys.argv[2:]):
    print(row)`
		w.addPython()
		return w.Command("python3", "-c", query, w.Home+"/.local/share/opencode/opencode.db", id).Run().OK().Stdout
	},
})

func (w *world) setUpOpencode(installedAs string) {
	w.Link("opencode", installed(w.World, installedAs))
	w.Setenv("OPENCODE_DISABLE_AUTOUPDATE", "1")
	w.Setenv("OPENCODE_DISABLE_MODELS_FETCH", "1")
	w.Write(w.Home+"/.config/opencode/opencode.json", `{
  "$schema": "https://opencode.ai/config.json", "share": "disabled",
  "model": "scripted/usual", "enabled_providers": ["scripted"],
  "permission": {"edit": "allow", "bash": "allow"},
  "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "models": {"usual": {}, "chosen": {}},
    "options": {"baseURL": "`+w.model.URL+`/v1", "apiKey": "dummy"}}}
}`)
}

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
		listed := strings.Contains(system, "<name>multi-agent-mux-"+skill+"</name>")
		assert.Check(t, listed, "opencode does not list the skill %s", skill)
	}
	id := w.conversation("agent")
	w.stop("agent")

	// The tested version has no --service, so a script with that command line holds the database in its place.
	w.Write(w.Dir+"/service/opencode", `#!/bin/sh
exec 3<"$HOME/.local/share/opencode/opencode.db"
echo serving
while sleep 1; do :; done
`)
	service := w.Command(w.Dir+"/service/opencode", "serve", "--service", "--session", id).Start()
	service.Prints("serving")
	w.purge("agent").Run().OK()
	assert.Assert(t, service.Running())
	assert.Equal(t, opencode.stored(w, id), "")
}

func TestOpencode2ResumesAndPurgesAConversationOfOpencode1(t *testing.T) {
	const secret = "The password is swordfish."
	w := newWorld(t, []*cli{opencode})
	w.create(opencode, "agent", "reviewer", "--no-onboard", "--model", "scripted/chosen")
	w.submit("agent", secret).Run().OK()
	id := w.conversation("agent")
	w.stop("agent")

	opencode2.setUp(w)
	w.Mam("resume", "--session", "agent").Run().OK()
	assert.Assert(t, w.recalls("agent", secret), "the resumed agent has lost its earlier turn")
	assert.Equal(t, w.requestsOf(w.lastJob().ID)[0].Model, "chosen")
	w.Mam("doctor").Run().OK().Says("2.2.5, as tested")
	w.purge("agent").Run().OK()
	assert.Equal(t, opencode2.stored(w, id), "")
}
