package tests

import (
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

func TestTokensThatSubmitDidNotWaitForAreCountedLater(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := w.Create(rig.Spec{Name: "maker", Kind: "claude", Role: "creator"})
	listed := func() (tokens []*int) {
		var list struct{ Jobs []struct{ Tokens *int } }
		w.Mam("job", "list", "--json").Run().OK().JSON(&list)
		for _, job := range list.Jobs {
			tokens = append(tokens, job.Tokens)
		}
		return tokens
	}
	a.Submit("First.").Run().OK()
	a.Submit("Second.", "--json").Run().OK()
	assert.DeepEqual(t, listed(), []*int{new(110), new(110)})

	a.Purge().Run().OK()
	a.Create().Run().OK()
	a.Submit("Third.").Run().OK()
	assert.DeepEqual(t, listed(), []*int{nil, new(110), new(110)})
}
