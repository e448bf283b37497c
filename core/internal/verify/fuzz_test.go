package verify

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"mvdan.cc/sh/v3/syntax"

	"multi-agent-mux/core/internal/base/text"
)

// The rewritten script can still be parsed, and has lost none of its commands. Nothing is run.
func FuzzStrict(f *testing.F) {
	for _, seed := range []string{
		"a && b\n! c | grep d\nyes | e | head", "cat <<E && a\n$(b)\nE\nc; echo $?", "f() { a && exit 1; }; ! f &",
		"if a | grep b; then ! c; fi; case x in y) a && b;; esac",
	} {
		f.Add(seed)
	}
	commands := func(script string) (count map[string]int, err error) {
		file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
		if count = map[string]int{}; err == nil {
			syntax.Walk(file, func(node syntax.Node) bool {
				if call, is := node.(*syntax.CallExpr); is && len(call.Args) > 0 {
					count[strings.ReplaceAll(call.Args[0].Lit(), `\`, "")]++
				}
				return true
			})
		}
		return count, err
	}
	reprinted := func(script string) string {
		var out strings.Builder
		file, _ := syntax.NewParser().Parse(strings.NewReader(script), "")
		_ = syntax.NewPrinter().Print(&out, file)
		return out.String()
	}
	f.Fuzz(func(t *testing.T, script string) {
		before, err := commands(script)
		if err != nil {
			assert.Equal(t, strict(script), script)
			return
		}
		if again, err := commands(reprinted(script)); err != nil || !maps.Equal(again, before) {
			t.Skip("The library cannot read its own print of this script, so it cannot count the commands.")
		}
		after, err := commands(strict(script))
		assert.NilError(t, err, strict(script))
		for name, count := range before {
			assert.Assert(t, after[name] >= count, "%q is lost from %s", name, strict(script))
		}
	})
}

// A log is the same however the output arrives, and holds neither an escape sequence nor a secret.
func FuzzLog(f *testing.F) {
	const key = "sk-0123456789"
	f.Setenv("FUZZED_KEY", key)
	f.Add("\x1b[31mred\r50%\r", "\x1b]0;never ended\n가", uint(7))
	path := filepath.Join(f.TempDir(), "log")
	f.Fuzz(func(t *testing.T, before, after string, cut uint) {
		output := before + key + after
		kept := func(pieces ...string) string {
			log, err := createLog(path)
			assert.NilError(t, err)
			for _, piece := range pieces {
				_, _ = log.Write([]byte(piece))
			}
			assert.NilError(t, log.Close())
			content, _ := os.ReadFile(path)
			return string(content)
		}
		cut %= uint(len(output))
		whole := kept(output)
		assert.Equal(t, kept(output[:cut], output[cut:]), whole)
		assert.Assert(t, whole == text.Printable(whole) && !strings.Contains(whole, key), "%q", whole)
	})
}
