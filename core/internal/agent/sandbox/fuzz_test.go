package sandbox

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"mvdan.cc/sh/v3/syntax"
)

// Without a sandbox, a line that the guard lets through has only listed commands, as a shell reads it. Nothing is run.
func FuzzGuardedCommand(f *testing.F) {
	for _, seed := range []string{"make test -j2 2>&1 && make test 'a;b'", "make test \"$(id)\"", "make test >x"} {
		f.Add(seed)
	}
	guard := Guard{Commands: []string{"make test"}}
	f.Fuzz(func(t *testing.T, line string) {
		file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
		if err != nil || guard.judgeCommand(line) != nil {
			return
		}
		syntax.Walk(file, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.CallExpr:
				assert.Equal(t, strings.Trim(node.Args[0].Lit(), "\r\f"), "make")
			case *syntax.Redirect:
				assert.Assert(t, node.Op == syntax.DplOut && node.Word.Lit() == "1")
			}
			return true
		})
	})
}
