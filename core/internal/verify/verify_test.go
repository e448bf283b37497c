package verify

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"multi-agent-mux/core/internal/base/proc"
)

func run(t *testing.T, command string) (Result, string) {
	t.Helper()
	dir := t.TempDir()
	result, err := Run(t.Context(), command, dir, filepath.Join(dir, "log"), time.Minute)
	assert.NilError(t, err)
	log, err := os.ReadFile(filepath.Join(dir, "log"))
	assert.NilError(t, err)
	return result, string(log)
}

func TestAnyFailingLineOrStageFails(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		"false\ntrue", "false; true", "false && true\ntrue", "true && false && true\ntrue", "! true\ntrue",
		"false | cat", "false | cat && true\ntrue", "true | false | cat\ntrue", "(false; true)\ntrue",
		"{ false && true; true; }", "for i in 1 2; do [ $i = 2 ] && true; done", "cat missing | head -1",
		"if true; then false && true; true; fi", "sh -c 'seq 100000; exit 1' | head -1",
		"! sh -c 'echo FAIL; exit 1' | grep -q FAIL", "sh -c 'echo FAIL; exit 1' | grep -q FAIL && exit 1\ntrue",
		"if sh -c 'echo FAIL; exit 1' | grep -q FAIL; then exit 1; fi", "stty </dev/tty",
		"false; echo $?", "false; s=$?; echo $s", "false; s=$?; true; exit $s", "false; true; exit $?",
		"f() { false && true; true; }; f", "false; true && test $? = 0",
		"cat <<EOF && false && true\ntext\nEOF\ntrue", "echo a | while read -r x; do false; true; done",
	} {
		result, log := run(t, command)
		assert.Check(t, !result.Passed && !result.NotStarted, "%q: %+v\n%s", command, result, log)
	}
}

func TestCommandsThatPassInAPlainShellStillPass(t *testing.T) {
	t.Parallel()
	for command, output := range map[string]string{
		"false || echo handled\ntrue":                                 "handled\n",
		"echo $`echo 5` \"$`echo 6`\" \\$`echo 7`":                    "$5 $6 $7\n",
		"yes | head -1":                                               "y\n",
		"seq 200000 | head -1":                                        "1\n",
		"seq 200000 | sort -n | grep -q 1":                            "",
		"false && exit 1\necho on":                                    "on\n",
		"false && { echo bad; exit 1; }; echo on":                     "on\n",
		"! echo a | grep b\n! false":                                  "",
		"mkdir a && cd a && X=1\necho $X ${PWD##*/} # a comment":      "1 a\n",
		"cat <<EOF | tr a b && echo c\na $((1+1))\nEOF\necho d":       "b 2\nc\nd\n",
		"cat <<'EOF' && true\n$a\nEOF":                                "$a\n",
		"true &&\n  echo a \\\n  b |\n  cat\necho 'c\nd'":             "a b\nc\nd\n",
		"set +e\nfalse && true\necho $?":                              "1\n",
		"echo $UNSET; read -r x || echo no input":                     "\nno input\n",
		"false; s=$?; echo cleaned; [ $s = 1 ]":                       "cleaned\n",
		"false | cat\nif [ $? -ne 0 ]; then echo handled; fi":         "handled\n",
		"true && true & wait":                                         "",
		`printf '\033[31mred\033[0m\r\n\033]0;title\nnext\n10%%\rok'`: "red\n\nnext\n10%\nok",
	} {
		result, log := run(t, command)
		assert.Check(t, result.Passed, "%q: %+v\n%s", command, result, strict(command))
		assert.Check(t, cmp.Equal(log, output), command)
	}
}

func TestCommandThatCannotStartIsNamed(t *testing.T) {
	t.Parallel()
	for command, cause := range map[string]string{
		"true\nno-such-tool --all": "no-such-tool: command not found",
		"no-such-tool | grep ok":   "no-such-tool: command not found",
		"./missing.sh":             "./missing.sh: No such file",
		": >plain.sh; ./plain.sh":  "./plain.sh: Permission denied",
		"sh -c no-such-tool":       "no-such-tool",
		"if true; then":            "syntax error",
	} {
		result, _ := run(t, command)
		assert.Check(t, result.NotStarted && !result.Passed, command)
		assert.Check(t, cmp.Contains(result.Cause, cause))
	}
}

func TestLogKeepsHeadAndTailInBoundedMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, log := run(t, "echo first; yes 0123456789 | head -c 200000000; echo last")
	runtime.ReadMemStats(&after)
	assert.Assert(t, after.Sys-before.Sys < 50<<20)
	assert.Assert(t, len(log) < LogLimit+100, len(log))
	assert.Assert(t, strings.HasPrefix(log, "first\n") && strings.HasSuffix(log, "last\n"))
	assert.Assert(t, strings.Contains(log, "0123456789\n\n[… 198,951,"))

	_, log = run(t, "yes | head -c "+strconv.Itoa(LogLimit))
	assert.Assert(t, log == strings.Repeat("y\n", LogLimit/2))
}

func TestLogHasNoSecret(t *testing.T) {
	t.Setenv("API_TOKEN", "Z2345678901234567890123456789Z")
	result, log := run(t, `yes "$API_TOKEN" | head -c 3100000; "$API_TOKEN"`)
	assert.Equal(t, result.Cause, "[masked]: command not found")
	assert.Assert(t, !strings.Contains(log, "Z"))
}

func TestErrorsAreForTheContextAndTheLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, err := Run(t.Context(), "true", dir, dir, time.Minute)
	assert.ErrorContains(t, err, "cannot write")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Run(cancelled, "true", dir, dir+"/log", time.Minute)
	assert.ErrorIs(t, err, context.Canceled)
	result, err := Run(t.Context(), "sleep 600", dir, dir+"/log", 50*time.Millisecond)
	assert.NilError(t, err)
	assert.Equal(t, result, Result{Cause: "it was ended after 50ms"})
}

// TestMain lets a test start this program as a runner, which it can then suspend or kill.
func TestMain(m *testing.M) {
	if command := os.Getenv("RUN_VERIFY"); command != "" {
		limit, _ := time.ParseDuration(os.Getenv("RUN_VERIFY_FOR"))
		result, _ := Run(context.Background(), command, ".", "log", limit)
		if !result.Passed {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// startRunner returns once the command has written a process's ID to the file "pid".
func startRunner(t *testing.T, command string, limit time.Duration) (*exec.Cmd, proc.ID) {
	t.Helper()
	self, err := os.Executable()
	assert.NilError(t, err)
	runner := exec.Command(self)
	runner.Dir, runner.Env = t.TempDir(), append(os.Environ(), "RUN_VERIFY="+command, "RUN_VERIFY_FOR="+limit.String())
	assert.NilError(t, runner.Start())
	poll.WaitOn(t, poll.FileExists(runner.Dir+"/pid"),
		poll.WithDelay(5*time.Millisecond), poll.WithTimeout(time.Minute))
	written, _ := os.ReadFile(runner.Dir + "/pid")
	pid, _ := strconv.Atoi(strings.TrimSpace(string(written)))
	id, err := proc.Identify(pid)
	assert.NilError(t, err)
	return runner, id
}

const untilGo = " >new; mv new pid; until [ -e go ]; do sleep 0.02; done"

func TestNothingOutlivesTheCallOrAKilledRunner(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		runner, daemon := startRunner(t, "(set -m; sleep 600 >/dev/null 2>&1 & echo $!)"+untilGo, time.Minute)
		if killed {
			assert.NilError(t, runner.Process.Kill())
		} else {
			assert.NilError(t, os.WriteFile(runner.Dir+"/go", nil, 0o600))
		}
		_ = runner.Wait()
		assert.Check(t, cmp.Len(proc.AwaitExit([]proc.ID{daemon}, 10*time.Second), 0))
	}
}
