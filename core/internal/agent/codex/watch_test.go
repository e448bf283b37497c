package codex

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestOnMacOSOnlyTheAgentsOwnRolloutIsWatched(t *testing.T) {
	in := launched(t)
	hold(t, in, own, opening(own, ""))
	storeRollout(t, in, theirs, opening(theirs, ""))
	watched := pathsToWatch(in, "darwin")
	assert.Equal(t, len(watched), 1)
	assert.Equal(t, rolloutID(watched[0]), own)
}
