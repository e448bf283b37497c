//go:build agents

package agents

import "path/filepath"

// agy has no package, so its tests run a stand-in with the same files.
var agy = register(cli{
	kind: "agy",
	setUp: func(w *world) {
		w.Link("agy", filepath.Join(filepath.Dir(w.Programs.Mam), "agy-standin"))
		w.Setenv("AGY_STANDIN_MODEL", w.model.URL)
	},
	stored: storedInFiles,
})
