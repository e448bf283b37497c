package secret

import (
	"encoding/json"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// A secret is gone from a text that holds it as it is, or as a JSON string.
func FuzzMask(f *testing.F) {
	f.Add("sk-123456789", "key=", "…")
	f.Add("line number one\n  line \"two\" <3", "", "\n")
	f.Add("abababab", "ab", "ab")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		if len(value) < shortest || strings.ContainsAny(value, "\x00[]") { // The mask itself has brackets.
			return
		}
		t.Setenv("FUZZED_TOKEN", value)
		inJSON, _ := json.Marshal(value)
		for _, form := range []string{value, string(inJSON[1 : len(inJSON)-1])} {
			masked := Mask(before + form + after + form)
			assert.Assert(t, !strings.Contains(masked, form), "%q", masked)
		}
	})
}
