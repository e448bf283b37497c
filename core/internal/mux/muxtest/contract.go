package muxtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"multi-agent-mux/core/internal/mux"
)

var contract = map[string]func(*testing.T, Fixture){
	"no server":                    noServer,
	"text and keys":                textAndKeys,
	"screen":                       screen,
	"awkward names and paths":      awkwardNames,
	"server environment":           serverEnvironment,
	"program exits":                programExits,
	"similar names":                similarNames,
	"pane ID reused":               paneIDReused,
	"concurrent opens and sends":   concurrentOpensAndSends,
	"opens while the server exits": opensWhileServerExits,
}

func noServer(t *testing.T, f Fixture) {
	pane := f.Record(t, "agent").Pane
	f.Stop()
	_, err := f.Panes(t.Context())
	assert.ErrorIs(t, err, mux.ErrNoServer)
	err = f.Send(t.Context(), pane, "text")
	assert.Assert(t, errors.Is(err, mux.ErrNoServer) || errors.Is(err, mux.ErrPaneGone), "got %v", err)
	assert.NilError(t, f.Close(t.Context(), pane))
}

func textAndKeys(t *testing.T, f Fixture) {
	agent, want := f.Record(t, "agent"), ""
	for _, text := range []string{"Enter", "-n", `a; b \; #{pane_id} $(id) '한글' "x";`, strings.Repeat("long ", 6000)} {
		assert.NilError(t, f.Send(t.Context(), agent.Pane, text, mux.Enter))
		want += Pasted(text) + "\r"
	}
	assert.NilError(t, f.Send(t.Context(), agent.Pane, "", mux.CtrlC, mux.CtrlD, mux.CtrlU, mux.Escape))
	agent.Got(t, want+"\x03\x04\x15\x1b")
}

func screen(t *testing.T, f Fixture) {
	assert.Equal(t, f.Shows(t, f.Record(t, "untitled").Pane, "recording").Title, "")
	pane := f.MustOpen(t, f.Spec(t, "agent", `printf '\033]0;✳ a, #title}\007❯ 한글 \033[2mhint\033[0m end'; exec cat`))
	shown := f.Shows(t, pane, "❯ 한글 hint end")
	assert.Equal(t, shown.Title, "✳ a, #title}")
	assert.Assert(t, cmp.Contains(shown.Solid(), "❯ 한글  end"))
	assert.Assert(t, len(f.AttachCommand(pane)) > 0)
}

func awkwardNames(t *testing.T, f Fixture) {
	for _, word := range []string{`it's "한글" $HOME`, "#{pane_id} #(id) ##[x]", "a.b:c;", `-x\;`} {
		spec := f.Spec(t, word, `printf '%s|' "$(basename "$(pwd -P)")" "$@" >seen; exec cat`)
		spec.Dir, spec.Argv = filepath.Join(spec.Dir, word), append(spec.Argv, "sh", word, "", ";")
		assert.NilError(t, os.Mkdir(spec.Dir, 0o700))
		f.MustOpen(t, spec)
		holds(t, filepath.Join(spec.Dir, "seen"), word+"|"+word+"||;|")
	}
}

func serverEnvironment(t *testing.T, f Fixture) {
	spec := f.Spec(t, "agent", `echo "sees $USER$GIVEN$HERDR_API_KEY."; exec cat`)
	spec.ServerEnv = append(slices.Clone(f.Env), "USER=this", "GIVEN=private", "HERDR_API_KEY=secret")
	f.Shows(t, f.MustOpen(t, spec), "sees this.")
}

func programExits(t *testing.T, f Fixture) {
	other := f.Record(t, "other")
	// The program waits for a line, because on a busy machine tmux can lose what one prints just as it exits.
	pane := f.MustOpen(t, f.Spec(t, "agent", "echo last words; read -r _; exit 3"))
	f.Shows(t, pane, "last words")
	Eventually(t, func(poll.LogT) poll.Result {
		return poll.Compare(cmp.ErrorIs(f.Send(t.Context(), pane, "anybody there", mux.Enter), mux.ErrPaneGone))
	})
	f.Shows(t, pane, "last words")
	assert.NilError(t, f.Send(t.Context(), other.Pane, "alive"))
	other.Got(t, Pasted("alive"))
}

func similarNames(t *testing.T, f Fixture) {
	longer, closed, twin := f.Record(t, "rev-2"), f.Record(t, "rev"), f.Record(t, "rev")
	for range 2 {
		assert.NilError(t, f.Close(t.Context(), closed.Pane))
	}
	assert.ErrorIs(t, f.Send(t.Context(), closed.Pane, "stray", mux.Enter), mux.ErrPaneGone)
	_, err := f.Read(t.Context(), closed.Pane)
	assert.ErrorIs(t, err, mux.ErrPaneGone)
	panes, err := f.Panes(t.Context())
	assert.NilError(t, err)
	assert.Assert(t, !slices.Contains(panes, closed.Pane))
	for _, kept := range []Recorder{longer, twin} {
		assert.Assert(t, cmp.Contains(panes, kept.Pane))
		assert.NilError(t, f.Send(t.Context(), kept.Pane, "own"))
		kept.Got(t, Pasted("own"))
	}
}

func paneIDReused(t *testing.T, f Fixture) {
	old := f.Record(t, "agent")
	f.Stop()
	now := f.Record(t, "agent")
	for _, stale := range []mux.Pane{old.Pane, {ID: now.ID, Mark: old.Mark}, {ID: now.ID}, {}} {
		assert.ErrorIs(t, f.Send(t.Context(), stale, "stray", mux.Enter), mux.ErrPaneGone)
		_, err := f.Read(t.Context(), stale)
		assert.ErrorIs(t, err, mux.ErrPaneGone)
		assert.NilError(t, f.Close(t.Context(), stale))
	}
	assert.NilError(t, f.Send(t.Context(), now.Pane, "own"))
	now.Got(t, Pasted("own"))
}

func concurrentOpensAndSends(t *testing.T, f Fixture) {
	const rounds = 10
	var group errgroup.Group
	specs := make([]mux.Spec, 6)
	for i := range specs {
		specs[i] = f.Spec(t, fmt.Sprint("agent-", i), "exec cat >received")
		group.Go(func() error {
			pane, err := f.Open(t.Context(), specs[i])
			for round := 0; round < rounds && err == nil; round++ {
				err = f.Send(t.Context(), pane, specs[i].Name, mux.Enter)
			}
			return err
		})
	}
	assert.NilError(t, group.Wait())
	for _, spec := range specs {
		holds(t, filepath.Join(spec.Dir, "received"), strings.Repeat(spec.Name+"\n", rounds))
	}
}

// A server may exit with its last pane, just as the next one is opened.
func opensWhileServerExits(t *testing.T, f Fixture) {
	var group errgroup.Group
	for i := range 2 {
		spec := f.Spec(t, fmt.Sprint("agent-", i), "exec cat")
		group.Go(func() error {
			for range 15 {
				pane, err := f.Open(t.Context(), spec)
				if err != nil {
					return err
				}
				if err := errors.Join(f.Send(t.Context(), pane, "alive"), f.Close(t.Context(), pane)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	assert.NilError(t, group.Wait())
}

// HungServer is the part of the contract that takes as long as a call's timeout, so Run leaves it out.
func HungServer(t *testing.T, f Fixture) {
	f.Record(t, "agent")
	pid := f.PID()
	assert.NilError(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { assert.Check(t, syscall.Kill(pid, syscall.SIGCONT)) }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var err error
	for err == nil {
		// A server with several threads may answer once more before it stops.
		_, err = f.Panes(ctx)
	}
	assert.Assert(t, !errors.Is(err, mux.ErrNoServer), "got %v", err)
	assert.NilError(t, ctx.Err(), "the call must give up by itself")
}
