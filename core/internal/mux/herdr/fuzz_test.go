package herdr

import (
	"regexp"
	"testing"

	"gotest.tools/v3/assert"
)

// Every name of an agent gives one that herdr takes.
func FuzzAgentName(f *testing.F) {
	f.Add("maker@feature+a", "")
	f.Add("9-가-K-and-a-name-that-is-longer-than-herdr-allows", "salt")
	taken := regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)
	f.Fuzz(func(t *testing.T, name, salt string) {
		assert.Assert(t, taken.MatchString(agentName(name, salt)), agentName(name, salt))
	})
}
