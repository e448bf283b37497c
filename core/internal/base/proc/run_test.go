package proc

import (
	"io"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

// The shell exits 0 as soon as one child is killed, while the others are still being ended.
func TestCommandThatRanOutOfTimeNeverSucceeds(t *testing.T) {
	const others = `for _ in $(seq 100); do sleep 600 & done; `
	for range 5 {
		err := Shell(others+"sleep 600 & one=$!; "+others+"wait $one; exit 0", t.TempDir()).Supervise(t.Context(), 500*time.Millisecond, io.Discard)
		assert.ErrorContains(t, err, "it was ended after 500ms")
	}
}
