package teamfile

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func creatorWith(keys string) (File, error) {
	return parse("agents:\n  - name: maker\n    role: creator\n    "+keys+"\n", "/srv/repo")
}

func TestOpeningTheNetworkIsAChangeOfWhatWasTrusted(t *testing.T) {
	closed, err := creatorWith("kind: claude")
	assert.NilError(t, err)
	for value, shown := range map[string]string{
		"True": "true", "pypi.org": "pypi.org", `[PyPI.org, "*.npmjs.org"]`: "pypi.org, *.npmjs.org",
	} {
		file, err := creatorWith("kind: claude\n    network: " + value)
		assert.NilError(t, err)
		assert.Check(t, cmp.Contains(compare(closed, file), "+   network: "+shown))
		_, loose := Differences(file.DesiredRow(file.Agents[0]), closed.DesiredRow(closed.Agents[0]))
		assert.Check(t, cmp.DeepEqual(loose, []string{"network"}))
	}
	for _, value := range []string{"false", "[]"} {
		file, err := creatorWith("kind: claude\n    network: " + value)
		assert.NilError(t, err)
		assert.Check(t, cmp.DeepEqual(file, closed))
	}
}

func TestANetworkThatCannotBeEnforcedIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"network: [pypi.org]\n    kind: opencode":                      "line 4: opencode cannot be kept to a list",
		"network: [pypi.org]\n    kind: claude\n    permissions: full": "line 4: with full permissions",
		"network: https://pypi.org\n    kind: claude":                  "line 4: network takes true, false, or hosts",
		"network:\n    kind: claude":                                   "line 4: network has no value",
	} {
		_, err := creatorWith(keys)
		assert.Check(t, cmp.ErrorContains(err, want))
	}
}
