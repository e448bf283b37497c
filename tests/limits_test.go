package tests

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestLimitOrExpiredLoginCostsNoRound(t *testing.T) {
	t.Parallel()
	for signal, reason := range map[string]string{"rate_limit": "rate_limit", "authentication_failed": "auth"} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			creator := w.Create(rig.Spec{Name: "maker", Role: "creator"})
			reviewer := w.Create(rig.Spec{Name: "rev", Kind: "claude", Jobs: rig.Jobs{
				"review#1": "stop_failure " + signal,
				"review#2": "say 'The handler returns 429 \"Rate limit exceeded\". Please run /login.\n\n" +
					"[VERDICT: PASS]'",
			}})
			w.Wrapper("run_loop.sh", "--task", "Limit the rate.", "--max-loop", "1").Run().Exits(7).
				Says(reason, "--resume")
			assert.Assert(t, w.Exists(".mam/loop-checkpoint.json"))
			assert.Assert(t, cmp.Len(reviewer.Lines(), 1), "no retry")

			var run struct {
				Outcome string
				Rounds  int
			}
			w.Wrapper("run_loop.sh", "--resume", "--json").Run().OK().JSON(&run)
			assert.Equal(t, run.Outcome, "approved")
			assert.Equal(t, run.Rounds, 1)
			assert.Assert(t, cmp.Len(creator.Lines(), 1))
		})
	}
}
