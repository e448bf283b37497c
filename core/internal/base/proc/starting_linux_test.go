//go:build slow

package proc

import (
	"bufio"
	"os/exec"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
)

func TestASandboxIsStartingUntilItsCommandRuns(t *testing.T) {
	probe := exec.Command("bwrap", "--unshare-user", "--unshare-pid", "--ro-bind", "/", "/", "true")
	if err := probe.Run(); err != nil {
		t.Skipf("bubblewrap does not start here: %v", err)
	}
	// The sandbox stops short of its command until its standard input ends. That command then keeps a shell busy.
	caller := exec.Command("sh", "-c", `bwrap --unshare-user --unshare-pid --die-with-parent --ro-bind / / \
		--info-fd 3 --block-fd 0 sh -c 'echo started; while :; do :; done' 3>&1; true`)
	hold, err := caller.StdinPipe()
	assert.NilError(t, err)
	output, err := caller.StdoutPipe()
	assert.NilError(t, err)
	assert.NilError(t, caller.Start())
	t.Cleanup(func() {
		Signal(Descendants(caller.Process.Pid), syscall.SIGKILL)
		_ = caller.Wait()
	})
	lines := bufio.NewScanner(output)

	assert.Assert(t, lines.Scan(), "bubblewrap did not describe its sandbox")
	assert.Assert(t, startsSandbox(caller.Process.Pid, childLister()))

	assert.NilError(t, hold.Close())
	for lines.Text() != "started" {
		assert.Assert(t, lines.Scan(), "the command did not start")
	}
	assert.Assert(t, !startsSandbox(caller.Process.Pid, childLister()))
}
