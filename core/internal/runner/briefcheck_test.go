package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
)

func loadOverride(t *testing.T, content string) (briefs, error) {
	t.Helper()
	dir := t.TempDir()
	assert.NilError(t, os.WriteFile(filepath.Join(dir, "fix.md"), []byte(content), 0o600))
	return loadBriefs(dir)
}

func TestMistakeInAnyBranchOfAnOverrideIsRefused(t *testing.T) {
	for _, content := range []string{
		"{{if .HasCreator}}{{.Tsak}}{{end}}", "{{if .HasCreator}}a{{else}}{{.Tsak}}{{end}}",
		"{{if eq .Round 7}}{{.Tsak}}{{end}}", "{{if .Plan}}a{{else if .Verify}}b{{else}}{{$.Tsak}}{{end}}",
		"{{with .Output}}{{.Tsak}}{{end}}", "{{with .Plan}}a{{else}}{{.Tsak}}{{end}}",
		"{{range .Objections}}{{if .Text}}{{break}}{{end}}{{.Tsak}}{{end}}", "{{range .Notes}}{{else}}{{.Tsak}}{{end}}",
		"{{if or .Task .Tsak}}a{{end}}", `{{if not .Task}}{{template "Tsak" .}}{{end}}`,
		`{{define "task"}}{{.Tsak}}{{end}}Only the built-in briefs use it.`,
	} {
		_, err := loadOverride(t, content)
		assert.Check(t, cmp.ErrorContains(err, "Tsak"), content)
		assert.Check(t, cmp.ErrorContains(err, "fix.md"), content)
	}
}

func TestCheckLeavesARightOverrideAsItIs(t *testing.T) {
	loaded, err := loadOverride(t, `{{if gt (len .Objections) 1}}{{(index .Objections 1).Text}}{{else}}one{{end}} `+
		`{{if gt (len .Task) 50}}{{slice .Task 0 50}}{{end}}{{with $plan := .Plan}}a{{else}}none{{$plan}}{{end}}`)
	assert.NilError(t, err)
	brief, err := loaded.render(loop.StepFix, facts{})
	assert.NilError(t, err)
	assert.Assert(t, strings.HasPrefix(brief, "one none"), brief)
}

func TestBriefsHaveLimits(t *testing.T) {
	_, err := loadOverride(t, "{{range 100000}}{{range 100000}}{{end}}{{end}}")
	assert.ErrorContains(t, err, "1,000,000 steps")
	_, err = loadOverride(t, "{{range 65}}"+strings.Repeat("a", text.MiB-100)+"{{end}}")
	assert.ErrorContains(t, err, "limit of 64 MiB")
	_, err = loadOverride(t, "\xc7\xd1\xb1\xdb")
	assert.ErrorContains(t, err, "not UTF-8")

	loaded, err := loadOverride(t, "{{range 65}}{{$.Task}}{{end}}")
	assert.NilError(t, err)
	_, err = loaded.render(loop.StepFix, facts{Task: strings.Repeat("a", text.MiB/10)})
	assert.NilError(t, err)
	_, err = loaded.render(loop.StepFix, facts{Task: strings.Repeat("a", text.MiB)})
	assert.ErrorContains(t, err, "limit of 64 MiB")
}
