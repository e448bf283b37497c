package proc

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"
)

// startSession runs a script in a session of its own, and returns the first line that it prints.
func startSession(t *testing.T, script string, env ...string) (leader int, line string) {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Env, cmd.SysProcAttr = append([]string{}, env...), &syscall.SysProcAttr{Setsid: true}
	out, err := cmd.StdoutPipe()
	assert.NilError(t, err)
	assert.NilError(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	line, err = bufio.NewReader(out).ReadString('\n')
	assert.NilError(t, err)
	return cmd.Process.Pid, line
}

// An empty environment stands in for one that macOS hides.
func TestOrphanThatShowsNoEnvironmentIsFoundByItsSession(t *testing.T) {
	mark := fmt.Sprint("MARK=", os.Getpid())
	stranger, _ := startSession(t, "echo; exec env -i sleep 600")
	_, line := startSession(t, "(env -i sleep 600 & echo $!); exec sleep 600", mark)
	var orphan int
	_, _ = fmt.Sscan(line, &orphan)
	isMarked := func(pid int) bool {
		return slices.ContainsFunc(Marked(mark), func(id ID) bool { return id.PID == pid })
	}
	poll.WaitOn(t, func(poll.LogT) poll.Result { return poll.Compare(cmp.Len(environment(orphan), 0)) })
	assert.Assert(t, isMarked(orphan) && !isMarked(stranger))
}

func TestCommandThatShowsNoEnvironmentCountsOnlyInItsOwnSession(t *testing.T) {
	agent, _ := startSession(t, "env -i sleep 600 & echo; wait")
	assert.Assert(t, !RunsMarkedCommand(agent, Descendants(agent), "MARK=1"))
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		return poll.Compare(cmp.Equal(RunsMarkedCommand(os.Getpid(), Descendants(os.Getpid()), "MARK=1"), true))
	})
}

func TestEnvironmentInProcargs(t *testing.T) {
	const start = "\x02\x00\x00\x00/bin/echo\x00\x00\x00echo\x00A=argument\x00"
	assert.DeepEqual(t, environmentIn([]byte(start+"B=1\x00C=2\x00\x00ptr_munge=\x00")), []string{"B=1", "C=2"})
	assert.Assert(t, cmp.Len(environmentIn([]byte(start)), 0))
	assert.Assert(t, cmp.Len(environmentIn(nil), 0))
}

func TestLsofGivesNamesThatAreNotASCII(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	file, err := os.Create(dir + "/한 글.jsonl")
	assert.NilError(t, err)
	defer file.Close()
	t.Setenv("LC_ALL", "C")
	names, err := lsof(t.Context(), 'n', "-p", fmt.Sprint(os.Getpid()))
	assert.NilError(t, err)
	assert.Assert(t, cmp.Contains(names, file.Name()))
}
