package delegation

import (
	"context"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/mux/muxtest"
	"multi-agent-mux/core/internal/mux/tmux"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// idleTeam has one live agent of each name, which never does anything.
func idleTeam(t *testing.T, names ...string) (*Service, proc.ID) {
	dir, err := os.MkdirTemp("/tmp", "mam") // short enough for a socket
	assert.NilError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	server := tmux.Backend{}.Connect(mux.Address{Socket: dir + "/socket"})
	argv := []string{"sh", "-c", "echo $$ >pid; exec cat"}
	pane, err := server.Open(t.Context(), mux.Spec{Name: "idler", Dir: dir, Argv: argv})
	assert.NilError(t, err)
	t.Cleanup(func() { assert.Check(t, server.Close(context.Background(), pane)) })
	var process proc.ID
	muxtest.Eventually(t, func(poll.LogT) poll.Result {
		written, _ := os.ReadFile(dir + "/pid")
		pid, _ := strconv.Atoi(strings.TrimSpace(string(written)))
		process, err = proc.Identify(pid)
		return poll.Compare(cmp.Nil(err))
	})

	root, err := workspace.At(t.TempDir())
	assert.NilError(t, err)
	assert.NilError(t, registry.Update(t.Context(), root, func(rows *registry.Registry) error {
		for _, name := range names {
			rows.Put(registry.Row{
				Name: name, Agent: "custom", Role: registry.Creator, Status: registry.Running, Mux: "tmux",
				Socket: dir + "/socket", Pane: registry.Pane{PID: process.PID, Start: process.Start},
			})
		}
		return nil
	}))
	service, err := NewService(&session.Team{Root: root, Notef: t.Logf})
	assert.NilError(t, err)
	return service, process
}

// When a parent times out, its agent is interrupted, which kills the command that waits for the child, which
// cancels the child. The child's own agent may speak at the same moment. None of that may become the reason.
func TestChildOfAnOverdueParentAlwaysTakesItsReason(t *testing.T) {
	t.Parallel()
	service, process := idleTeam(t, "boss", "helper")
	running := func(name, parent string, age time.Duration) string {
		job := Job{
			Version: jobVersion, ID: NewID(), Kind: Task, Session: name, Parent: parent, Status: Running,
			Process: process, Clock: proc.Awake() - age, TimeoutSeconds: 3600,
		}
		assert.NilError(t, os.MkdirAll(service.Dir(job.ID), 0o700))
		assert.NilError(t, os.WriteFile(service.path(job.ID, reportFile), []byte("A report.\n"), 0o600))
		assert.NilError(t, service.add(job))
		return job.ID
	}
	for run := range 62 {
		parent := running("boss", "", 2*time.Hour)
		child := running("helper", parent, 0)
		noticers := []func(){
			func() { _, _ = service.EndIfFinished(t.Context(), parent) },
			func() { _, _ = service.EndIfFinished(t.Context(), child) },
			func() { _, _ = service.Cancel(t.Context(), child) },
			func() { _ = service.Fail(t.Context(), child, "gave up") },
			func() { _ = service.Done(t.Context(), child) },
		}
		var all sync.WaitGroup
		for i, notice := range noticers { // every combination of them, in turn
			if (run%31+1)>>i&1 == 1 {
				all.Go(notice)
			}
		}
		all.Wait()
		for _, id := range []string{parent, child} {
			job, err := service.Load(id)
			assert.NilError(t, err)
			assert.Equal(t, string(job.Status)+" "+job.Reason, "error deadline_timeout",
				"run %d, job of %s", run, job.Session)
		}
	}
}
