package secret

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestMask(t *testing.T) {
	t.Setenv("API_TOKEN", "12345678")
	t.Setenv("db_password", `12345678"and more`)
	t.Setenv("DEPLOY_KEY", "first line\r\nsecond line\n")
	t.Setenv("SHORT_SECRET", "abcdefg")
	t.Setenv("PLAIN", "nothing to hide")
	for text, want := range map[string]string{
		"got 12345678, 12345678":        "got [masked], [masked]",
		`12345678"and more`:             "[masked]",
		`{"a":"12345678\"and more"}`:    `{"a":"[masked]"}`,
		"> first line\n> second line\n": "> [masked]\n> [masked]\n",
		`12345678"and…`:                 "[masked]…",
		"abcdefg, nothing to hide":      "abcdefg, nothing to hide",
	} {
		assert.Check(t, cmp.Equal(Mask(text), want))
	}
}

func TestMaskFileSplitsNoSecretBetweenItsPieces(t *testing.T) {
	t.Setenv("API_TOKEN", "12345678")
	path := t.TempDir() + "/diff"
	assert.NilError(t, os.WriteFile(path, []byte(strings.Repeat("12345678\n", 300_000)+"end"), 0o600))
	assert.NilError(t, MaskFile(path))
	masked, err := os.ReadFile(path)
	assert.NilError(t, err)
	assert.Assert(t, string(masked) == strings.Repeat("[masked]\n", 300_000)+"end")
}

func TestUnmaskRestoresTheLinesThatWereNotEdited(t *testing.T) {
	t.Setenv("CACHE_KEY", "12345678")
	const original = "Read 12345678.\nWrite 12345678.\n"
	edited := strings.Replace(Mask(original), "Write", "Delete", 1)
	assert.Equal(t, Unmask(edited, original), "Read 12345678.\nDelete [masked].\n")
}
