//go:build agents

// Package agents runs the makers' own CLIs, as install.sh pins them, against the scripted model.
package agents

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"multi-agent-mux/tests/rig"
)

func TestMain(m *testing.M) {
	if code, ran := rerunOffline(); ran {
		os.Exit(code)
	}
	os.Exit(m.Run())
}

func runsOnline(cause error) (code int, ran bool) {
	fmt.Fprintf(os.Stderr, "The agent CLIs are not cut off from the network: %v\n", cause)
	return 0, false
}

// installed is the path of a pinned CLI. The machine's own copy is never used.
func installed(w *rig.World, executable string) string {
	w.T.Helper()
	root := cmp.Or(os.Getenv("MAM_TEST_AGENTS_DIR"), ".cache/agents")
	if !filepath.IsAbs(root) {
		root = filepath.Join(w.Checkout, root)
	}
	path := filepath.Join(root, "bin", executable)
	if _, err := os.Stat(path); err != nil {
		w.T.Fatalf("%v; run tests/agents/install.sh", err)
	}
	return path
}
