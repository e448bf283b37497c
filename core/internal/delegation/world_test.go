package delegation

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/creack/pty"
	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/clock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// The tests may be run by an agent, and must not pass for that agent.
func TestMain(m *testing.M) {
	_ = os.Unsetenv(session.SessionVariable)
	m.Run()
}

// world is a service with one agent that lives in memory, and a clock that nobody waits for.
type world struct {
	*Service
	t     *testing.T
	clock *clock.Fake
	row   registry.Row
	kind  agent.Kind
	// turn is what the agent does with the line of a job.
	turn func(id string)
	// deaf drops whatever is pasted, and dropsEnter the Enter that comes with a paste.
	deaf, dropsEnter bool

	status  agent.Status
	signals []agent.Event
	lines   []string
	keys    []mux.Key
}

func newWorld(t *testing.T, permissions registry.Permissions) *world {
	root, err := workspace.At(t.TempDir())
	assert.NilError(t, err)
	w := &world{t: t, clock: clock.NewFake(), status: agent.Status{State: agent.Idle}, turn: func(string) {}}
	process := processOnTerminal(t)
	w.row = registry.Row{
		Name: "worker", Agent: "custom", Role: registry.Creator, Status: registry.Running, Mux: "tmux",
		Pane:     registry.Pane{PID: process.PID, Start: process.Start},
		Settings: registry.Settings{Permissions: permissions},
	}
	assert.NilError(t, registry.Update(t.Context(), root, func(rows *registry.Registry) error {
		rows.Put(w.row)
		return nil
	}))
	w.kind = agent.Kind{
		AnswersByMessage: true,
		InterruptKeys:    []mux.Key{mux.Escape},
		Inspect:          func(agent.Instance, *mux.Screen) agent.Status { return w.status },
		Now:              func(agent.Instance) agent.Cursor { return agent.Cursor{"": int64(len(w.signals))} },
		Events: func(in agent.Instance, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
			return w.signals[after[""]:], w.kind.Now(in), nil
		},
	}.WithDefaults()
	w.Service = &Service{
		store:       store{root: root, clock: w.clock},
		team:        memoryTeam{&session.Team{Root: root}, w},
		notef:       t.Logf,
		mode:        modeOn,
		blockedWait: defaultBlockedWait,
	}
	return w
}

// processOnTerminal stands for the agent's process, which counts as alive only while it has a terminal.
func processOnTerminal(t *testing.T) proc.ID {
	command := exec.Command("cat")
	terminal, err := pty.Start(command)
	assert.NilError(t, err)
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
		_ = terminal.Close()
	})
	process, err := proc.Identify(command.Process.Pid)
	assert.NilError(t, err)
	return process
}

type memoryTeam struct {
	*session.Team
	world *world
}

func (m memoryTeam) Bind(row registry.Row) (session.Agent, error) {
	pane := memoryPane{world: m.world}
	return session.Agent{Instance: agent.Instance{Row: row}, Kind: m.world.kind, Server: pane}, nil
}

func (memoryTeam) Follow(context.Context, *session.Agent, bool) error { return nil }

type memoryPane struct {
	mux.Server
	world *world
}

func (memoryPane) Panes(context.Context) ([]mux.Pane, error)          { return nil, nil }
func (memoryPane) Read(context.Context, mux.Pane) (mux.Screen, error) { return mux.Screen{}, nil }
func (memoryPane) AttachCommand(mux.Pane) []string                    { return []string{"attach"} }

func (p memoryPane) Send(_ context.Context, _ mux.Pane, text string, keys ...mux.Key) error {
	w := p.world
	if w.deaf {
		return nil
	}
	w.status.Input += text
	w.keys = append(w.keys, keys...)
	if slices.Contains(keys, mux.Escape) {
		w.signal(agent.Event{Type: agent.Interrupted})
	}
	if line := w.status.Input; slices.Contains(keys, mux.Enter) && (text == "" || !w.dropsEnter) {
		w.lines = append(w.lines, line)
		w.signal(agent.Event{Type: agent.Prompted, Job: agent.JobOf(line)})
		w.turn(agent.JobOf(line))
	}
	return nil
}

// signal gives a signal, and puts the agent in the state that goes with it.
func (w *world) signal(event agent.Event) {
	event.At = w.clock.Now()
	w.signals = append(w.signals, event)
	w.status = agent.Status{State: agent.Idle}
	if event.Type == agent.Prompted || event.Background {
		w.status = agent.Status{State: agent.Working, OnlyCommands: event.OnlyCommands}
	}
}

func (w *world) writeReport(id, report string) {
	assert.NilError(w.t, os.WriteFile(w.path(id, reportFile), []byte(report), 0o600))
}

// wantRun sends a job, and wants it to end for the reason after about that long.
func (w *world) wantRun(request Request, reason string, after time.Duration) Job {
	w.t.Helper()
	began := w.clock.Awake()
	request.Session = w.row.Name
	job, err := w.Run(w.t.Context(), request)
	assert.Equal(w.t, job.Reason, reason, "%v", err)
	took := w.clock.Awake() - began
	assert.Assert(w.t, took >= after && took <= after+3*time.Second, "it took %s", took)
	return job
}

// dateLog gives a job's log the time of the test's clock, which the file system does not know.
func (w *world) dateLog(id string) {
	assert.NilError(w.t, os.Chtimes(w.path(id, eventsFile), time.Time{}, w.clock.Now()))
}
