package soak

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// In each case MAM acts on something other than what the reviewer saw and said, as a faulty MAM would.
func TestOracleCatchesAPlantedFault(t *testing.T) {
	t.Parallel()
	for want, review := range map[string]string{
		"false approval: rev neither passed": `report() { echo "$YES" >"$REPORT"; }; turn reject prompt`,
		`false approval: rev said "pass" of`: "look() { TREE=base; }; turn pass prompt",
		"sent again: rev had finished":       `[ "$COUNT" != 1 ] || report() { echo Garbled. >"$REPORT"; }; turn pass prompt`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := newRun(t, scenario{mux: rig.Tmux{}, team: []rig.Spec{
				{Name: "maker", Role: "creator", Jobs: rig.Jobs{"*": "turn add prompt"}},
				{Name: "rev", Role: "reviewer", Jobs: rig.Jobs{"review": review}},
			}})
			r.tally = &counts{}
			assert.Assert(t, cmp.Contains(strings.Join(r.play(), "\n"), want))
		})
	}
}
