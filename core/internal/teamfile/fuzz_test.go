package teamfile

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/base/text"
)

// A file is refused by name, or else it can be shown with nothing hidden, and stays trusted once it is trusted.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"", "agents: []\nrules: []\nloop: {exclude: []}", "loop: {verify: ! a}", "a: &a [*a]\n---\nb",
		"version: 1\nagents:\n- &a {kind: claude, role: creator, network: [a.b], writable: [~/x], args: ['']}\n" +
			"- {name: b, kind: custom, role: reviewer, command: \"x\\e[2J\", fallback: {kind: codex, model: m}}\n" +
			"rules: [R.md]\nloop: {verify: a, verify_final: b, timeout: 60, exclude: ['*.log'], max-loop: 2}\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		content, err := text.Read(strings.NewReader(written), Name, text.MiB)
		var file, stored File
		if err == nil {
			file, err = parse(content, "/repo")
		}
		if err != nil {
			assert.ErrorContains(t, err, Name)
			return
		}
		shown := compare(file, file)
		assert.Equal(t, shown, text.Printable(shown))
		saved, err := json.Marshal(file)
		assert.NilError(t, err)
		assert.NilError(t, json.Unmarshal(saved, &stored))
		assert.Assert(t, reflect.DeepEqual(stored, file), "%#v\n%#v", stored, file)
	})
}
