//go:build slow

package tmux

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/mux"
)

// A word reaches a real tmux as it is, and never ends its command or starts another.
func FuzzWords(f *testing.F) {
	for _, word := range []string{"a;", `a\;`, ";", "} ; kill-server {", "#{pid} ~ $HOME\n"} {
		f.Add(word)
	}
	home, err := os.MkdirTemp("/tmp", "mam") // t.TempDir would be too long for a socket's path.
	assert.NilError(f, err)
	s := server{mux.Address{Socket: filepath.Join(home, "test")}}
	run := func(commands ...[]string) (string, error) {
		return s.run(context.Background(), call{commands: commands, env: []string{"HOME=" + home}})
	}
	// The session ends by itself, in case the fuzzer is killed before its clean-up.
	_, err = run([]string{"new-session", "-d", "/bin/sleep", "3600"})
	assert.NilError(f, err)
	f.Cleanup(func() {
		_, _ = run([]string{"kill-server"})
		assert.Check(f, os.RemoveAll(home))
	})
	f.Fuzz(func(t *testing.T, word string) {
		if word == "" || len(word) > 4000 || strings.Contains(word, "\x00") {
			t.Skip("this is no argument of a process, or more than tmux takes")
		}
		saved := filepath.Join(home, "saved")
		_, err := run([]string{"set-buffer", "-b", "b", "--", word}, []string{"save-buffer", "-b", "b", saved})
		assert.NilError(t, err)
		content, err := os.ReadFile(saved)
		assert.NilError(t, err)
		assert.Equal(t, string(content), word)
	})
}
