package registry

import (
	"testing"

	"go.yaml.in/yaml/v3"
	"gotest.tools/v3/assert"
)

func TestNetworkIsReadAndStored(t *testing.T) {
	for given, want := range map[string]string{
		"True": "true", "*": "true", "false": "", "": "", "PyPI.org, *.npmjs.org": "pypi.org, *.npmjs.org",
	} {
		network, err := ParseNetwork(given)
		assert.NilError(t, err)
		stored, err := yaml.Marshal(Settings{Network: network})
		assert.NilError(t, err)
		var loaded Settings
		assert.NilError(t, yaml.Unmarshal(stored, &loaded))
		assert.Equal(t, loaded.Network.String(), want)
	}
	for _, given := range []string{"https://pypi.org", "pypi.org:443", "true,pypi.org", "--json", "a*"} {
		_, err := ParseNetwork(given)
		assert.ErrorContains(t, err, "network", given)
	}
}
