package proc

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

// onOutput is called when the command prints anything.
type onOutput func()

func (call onOutput) Write(output []byte) (int, error) {
	call()
	return len(output), nil
}

// The shell exits 0 as soon as one child is killed, while the others are still being ended.
func TestCommandThatWasEndedNeverSucceeds(t *testing.T) {
	const others = `for _ in $(seq 50); do sleep 600 & done; `
	ended := errors.New("ended by the test")
	for range 5 {
		ctx, end := context.WithCancelCause(t.Context())
		err := Shell(others+"sleep 600 & one=$!; "+others+"echo waiting; wait $one; exit 0", t.TempDir()).
			Supervise(ctx, time.Hour, onOutput(func() { end(ended) }))
		end(nil)
		assert.ErrorIs(t, err, ended)
	}
}

func TestCommandIsEndedAtItsLimit(t *testing.T) {
	err := Shell("sleep 600; exit 0", t.TempDir()).Supervise(t.Context(), 20*time.Millisecond, io.Discard)
	assert.ErrorContains(t, err, "it was ended after 20ms")
}
