//go:build slow

package verify

import (
	"os"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

func TestLongSuspendedTimeDoesNotCount(t *testing.T) {
	t.Parallel()
	// The output is larger than a pipe, so the command cannot end until the runner wakes.
	runner, _ := startRunner(t, "echo $$"+untilGo+"; seq 100000", 4*time.Second)
	assert.NilError(t, runner.Process.Signal(syscall.SIGSTOP))
	assert.NilError(t, os.WriteFile(runner.Dir+"/go", nil, 0o600))
	time.Sleep(4500 * time.Millisecond)
	assert.NilError(t, runner.Process.Signal(syscall.SIGCONT))
	assert.NilError(t, runner.Wait())
}
