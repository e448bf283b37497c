package debug_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/base/proc"
)

// TestMain lets a test start this program as one that logs and then panics.
func TestMain(m *testing.M) {
	token := os.Getenv("PANIC_TOKEN")
	if token == "" {
		m.Run()
		return
	}
	defer debug.ExitOnPanic()
	debug.StartLog(os.Stderr)
	_, _ = proc.Command{Argv: []string{"false", token, "https://me:hunter2@example.com"}}.Output(context.Background())
	slog.Debug("decided "+token, "error", errors.New(token))
	panic("two\nlines " + token)
}

func panicking(t *testing.T, env ...string) string {
	t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(env, "PANIC_TOKEN=s3cret-value", "PATH="+os.Getenv("PATH"))
	output, _ := cmd.CombinedOutput()
	assert.Equal(t, cmd.ProcessState.ExitCode(), 1)
	assert.Assert(t, !strings.Contains(string(output), "s3cret") && !strings.Contains(string(output), "hunter2"))
	return string(output)
}

func TestPanicIsOneLine(t *testing.T) {
	assert.Assert(t, cmp.Regexp(`^mam: internal error: two lines .*MAM_DEBUG=1.*\n$`, panicking(t)))
}

func TestDebugLogHasSubprocessesAndTheStackButNoSecret(t *testing.T) {
	output := panicking(t, "MAM_DEBUG=1")
	for _, part := range []string{"false [masked]", "exit status 1", "decided [masked]", "debug_test.go"} {
		assert.Check(t, cmp.Contains(output, part))
	}
}
