// Package muxtest is the contract that every multiplexer keeps.
package muxtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"multi-agent-mux/core/internal/mux"
)

// Fixture is a private server that is not running yet.
type Fixture struct {
	mux.Server
	// Env is the environment to start it with.
	Env []string
	// Stop ends the server, and returns when it is gone.
	Stop func()
	// PID is the running server's process.
	PID func() int
}

// Run checks the contract. fresh is called once per test, and must arrange to stop its server.
func Run(t *testing.T, fresh func(t *testing.T) Fixture) {
	for name, test := range contract {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, fresh(t))
		})
	}
}

// Spec runs a shell script in a new folder.
func (f Fixture) Spec(t *testing.T, name, script string) mux.Spec {
	return mux.Spec{
		Name: name, Label: "team", Dir: t.TempDir(), Argv: []string{"/bin/sh", "-c", script}, ServerEnv: f.Env,
	}
}

// MustOpen opens a pane.
func (f Fixture) MustOpen(t *testing.T, spec mux.Spec) mux.Pane {
	t.Helper()
	pane, err := f.Open(t.Context(), spec)
	assert.NilError(t, err)
	return pane
}

// Shows waits until the pane's screen holds words.
func (f Fixture) Shows(t *testing.T, pane mux.Pane, words string) mux.Screen {
	t.Helper()
	var screen mux.Screen
	Eventually(t, func(poll.LogT) poll.Result {
		var err error
		if screen, err = f.Read(t.Context(), pane); err != nil {
			return poll.Error(err)
		} else if !strings.Contains(screen.Text(), words) {
			return poll.Continue("no %q on the screen:\n%s", words, screen.Tail(20))
		}
		return poll.Success()
	})
	return screen
}

// Recorder is a pane in raw mode that takes bracketed pastes, and keeps every byte that it gets.
type Recorder struct {
	mux.Pane
	file string
}

// Record opens a Recorder.
func (f Fixture) Record(t *testing.T, name string) Recorder {
	t.Helper()
	spec := f.Spec(t, name, `stty raw -echo; printf '\033[?2004hrecording'; exec cat >received`)
	pane := f.MustOpen(t, spec)
	f.Shows(t, pane, "recording")
	return Recorder{pane, filepath.Join(spec.Dir, "received")}
}

// Got waits until the recorder has received exactly want.
func (r Recorder) Got(t *testing.T, want string) {
	t.Helper()
	holds(t, r.file, want)
}

// Pasted is text as a Recorder gets it.
func Pasted(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// Eventually waits long enough for a loaded machine.
func Eventually(t *testing.T, check poll.Check) {
	t.Helper()
	poll.WaitOn(t, check, poll.WithTimeout(time.Minute), poll.WithDelay(20*time.Millisecond))
}

func holds(t *testing.T, file, want string) {
	t.Helper()
	Eventually(t, func(poll.LogT) poll.Result {
		if got, _ := os.ReadFile(file); string(got) != want {
			return poll.Continue("got %.400q, want %.400q", got, want)
		}
		return poll.Success()
	})
}
