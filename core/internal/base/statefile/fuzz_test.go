package statefile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// A log that is read while it is written gives each whole line once, wherever the writer was cut short.
func FuzzScan(f *testing.F) {
	f.Add("{}\n\n{\"a\":1}\n{", uint(5), false)
	f.Add("a\nb\n", uint(1), true)
	path := filepath.Join(f.TempDir(), "log")
	f.Fuzz(func(t *testing.T, content string, cut uint, long bool) {
		if long {
			content = strings.Repeat("x", 40<<10) + content
		}
		var offset int64
		var lines string
		for _, written := range []string{content[:cut%uint(len(content)+1)], content} {
			err := os.WriteFile(path, []byte(written), 0o600)
			assert.NilError(t, err)
			offset, err = Scan(path, offset, func(line []byte, at int64) {
				assert.Equal(t, at, int64(len(lines)))
				lines += strings.TrimSuffix(string(line), "\n") + "\n"
			})
			assert.NilError(t, err)
		}
		assert.Equal(t, lines, content[:strings.LastIndex(content, "\n")+1])
	})
}
