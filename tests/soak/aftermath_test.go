package soak

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"multi-agent-mux/tests/rig"
)

// checkFiles wants every state file to be whole and to carry its version. Agents may be at work meanwhile.
func checkFiles(w *rig.World) {
	w.T.Helper()
	decoders := map[string]func([]byte, any) error{".json": json.Unmarshal, ".yaml": yaml.Unmarshal}
	for _, pattern := range []string{".mam/*", ".mam/jobs/*/*", ".agents/reports/[0-9]*/*"} {
		files, _ := fs.Glob(os.DirFS(w.Repo), pattern)
		for _, file := range files {
			decode := decoders[path.Ext(file)]
			if decode == nil && path.Ext(file) != ".ndjson" {
				continue
			}
			content, err := os.ReadFile(w.Path(file))
			var header struct{ Version int }
			if err != nil || decode != nil && (decode(content, &header) != nil || header.Version == 0) {
				w.T.Fatalf("%s is unreadable (%v):\n%s", file, err, content)
			}
			for line := range strings.Lines(string(content)) {
				if decode == nil && strings.HasSuffix(line, "\n") && !json.Valid([]byte(line)) {
					w.T.Fatalf("%s has the line %q", file, line)
				}
			}
		}
	}
}

// checkState also has MAM read its state.
func checkState(w *rig.World) {
	w.T.Helper()
	checkFiles(w)
	w.Mam("job", "list").Run().OK()
}

// stopAll stops the team, and wants no process to be left but the multiplexer's server.
func stopAll(w *rig.World) {
	w.T.Helper()
	for _, row := range w.Registry()["sessions"].([]any) {
		w.Mam("stop", "--session", row.(rig.Fields)["name"].(string)).Run().OK()
	}
	server := w.Mux.ServerPID(w)
	w.Until("no process is left", func() bool {
		return !slices.ContainsFunc(w.Processes(), func(pid int) bool { return pid != server })
	})
}
