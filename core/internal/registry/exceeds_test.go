package registry

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestSettingsExceedALimitOnlyByWhatItLacks(t *testing.T) {
	limit := Settings{
		Permissions: Workspace, Allow: []string{"make"}, Writable: []string{"/cache"}, Network: Network{"pypi.org"},
	}
	for _, wider := range []Settings{
		{Permissions: Full}, {Allow: []string{"make", "curl"}}, {Writable: []string{"/"}}, {Network: Network{AnyHost}},
	} {
		assert.Check(t, wider.Exceeds(limit), wider)
		assert.Check(t, !wider.Exceeds(Settings{Permissions: Full}), wider)
	}
	assert.Check(t, !limit.Exceeds(limit) && !Settings{Permissions: ReadOnly, Model: "big"}.Exceeds(limit))
	assert.Check(t, !Settings{Network: limit.Network}.Exceeds(Settings{Network: Network{AnyHost}}))
}
