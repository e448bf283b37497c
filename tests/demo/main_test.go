package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestDemoTellsItsStory(t *testing.T) {
	dir := t.TempDir()
	out, err := os.Create(filepath.Join(dir, "out"))
	assert.NilError(t, err)
	defer out.Close()
	demo(t, out, dir)

	told, err := os.ReadFile(out.Name())
	assert.NilError(t, err)
	for _, part := range []string{
		"scripts, not models", "FAIL: 2000", "[VERDICT: NOT PASS]", "approved in round 2", "year % 400", "4 tests pass",
		"rejected, parked", "1 of 3 tasks are not approved", "5 tests pass",
	} {
		assert.Check(t, cmp.Contains(string(told), part))
	}
	lines := strings.Split(strings.TrimSpace(string(told)), "\n")
	report, err := os.ReadFile(lines[len(lines)-1])
	assert.NilError(t, err, "the last line names the report")
	for _, part := range []string{"<title>approved", "withdrawn by the reviewer", "year % 400"} {
		assert.Check(t, cmp.Contains(string(report), part))
	}
}
