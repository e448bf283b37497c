package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

// A file is refused by name, or else nothing in it can swallow or outvote its last line.
func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		"", "# note\n\nexport MAM_MUX=tmux # why", "\ufeffmam_mux = 'herdr'\r\n", `MAM_A="open`, "MAM_A=$HOME",
		"MAM_A=$(date)",
		"A=1 MAM_B=2", "=x", "MAM_LAST=other", `MAM_A=x\`, "MAM_A: yaml", "MAM_A=\x00", "MAM_A= #", "export",
	} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "mam.env")
	f.Setenv("MAM_ENV_FILE", path)
	f.Fuzz(func(t *testing.T, content string) {
		// Without a first line, a byte order mark in content would change how the last one is decoded.
		assert.NilError(t, os.WriteFile(path, []byte("# settings\n"+content+"\nMAM_LAST=kept\n"), 0o600))
		if settings, err := (Root{}).Settings(); err != nil {
			assert.ErrorContains(t, err, path)
		} else {
			assert.Equal(t, settings.Get("MAM_LAST"), "kept")
		}
	})
}
