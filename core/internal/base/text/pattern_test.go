package text_test

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// A pattern that no other test uses would otherwise fail for the first time in a user's run.
func TestEveryPatternInTheCoreCompiles(t *testing.T) {
	files, checked := token.NewFileSet(), 0
	assert.NilError(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			call, isCall := node.(*ast.CallExpr)
			if !isCall || types.ExprString(call.Fun) != "text.Pattern" {
				continue
			}
			if argument, err := types.Eval(files, nil, token.NoPos, types.ExprString(call.Args[0])); err == nil {
				_, err := regexp.Compile(constant.StringVal(argument.Value))
				assert.Check(t, err, path)
				checked++
			}
		}
		return err
	}))
	assert.Assert(t, checked > 40, "only %d patterns were found", checked)
}
