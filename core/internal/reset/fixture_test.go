package reset

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/google/uuid"
	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// fixture is a real registry, spec and preflight, with agents that exist only as rows.
type fixture struct {
	t    *testing.T
	team *session.Team
	// process stands in for that of every running agent.
	process proc.ID
	// steps lists what was done to the agents, as in "purge a".
	steps []string
	// before runs at the start of the step of that name, and its error fails the step.
	before map[string]func() error
	// lateIDs makes new agents start without a conversation ID. shownIDs has the IDs that they have shown since.
	lateIDs  bool
	shownIDs map[string]string
	openJobs []delegation.Job
	notes    strings.Builder
}

func newFixture(t *testing.T, names ...string) *fixture {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv(session.SessionVariable, "")
	root, err := workspace.At(t.TempDir())
	assert.NilError(t, err)
	assert.NilError(t, root.Prepare())
	f := &fixture{t: t, process: processWithTerminal(t), shownIDs: map[string]string{}}
	f.before = map[string]func() error{}
	f.team = &session.Team{Root: root}
	f.team.Notef = func(format string, args ...any) {
		// The note about a signal comes from another goroutine, and no test reads it.
		if !strings.HasPrefix(format, "finishing") {
			fmt.Fprintf(&f.notes, format+"\n", args...)
		}
	}
	for _, name := range names {
		f.add(name)
	}
	return f
}

func processWithTerminal(t *testing.T) proc.ID {
	sleeper := exec.Command("sleep", "600")
	terminal, err := pty.Start(sleeper)
	assert.NilError(t, err)
	t.Cleanup(func() {
		_ = sleeper.Process.Kill()
		_ = sleeper.Wait()
		_ = terminal.Close()
	})
	id, err := proc.Identify(sleeper.Process.Pid)
	assert.NilError(t, err)
	return id
}

func (f *fixture) update(change func(*registry.Registry)) {
	f.t.Helper()
	assert.NilError(f.t, registry.Update(f.t.Context(), f.team.Root, func(rows *registry.Registry) error {
		change(rows)
		return nil
	}))
}

func (f *fixture) edit(name string, change func(*registry.Row)) {
	f.update(func(rows *registry.Registry) { change(rows.Find(name)) })
}

// add puts a running agent into the registry, as a `mam create` outside the reset would.
func (f *fixture) add(name string) {
	row := registry.Row{
		Name: name, Agent: "custom", Role: registry.Creator, Status: registry.Running, Label: "ours",
		Instance: uuid.NewString(), ConversationID: uuid.NewString(),
		Mux: "tmux", Server: "none", Socket: f.team.Root.State("no-socket"),
		Pane:     registry.Pane{PID: f.process.PID, Start: f.process.Start, Cwd: f.team.Root.Dir},
		Settings: registry.Settings{Command: "agent", Permissions: registry.Full},
	}
	row.Settings.Home = map[string]string{"HOME": os.Getenv("HOME")}
	f.update(func(rows *registry.Registry) { rows.Put(row) })
}

func (f *fixture) row(name string) registry.Row {
	a, err := f.team.Agent(name)
	assert.NilError(f.t, err)
	return a.Row
}

func (f *fixture) open() *Reset {
	f.t.Helper()
	r, err := Open(f.t.Context(), f.team, f)
	assert.NilError(f.t, err)
	r.agents = f
	return r
}

// run runs a reset that must not be refused, wants these steps of it, and returns how it ended.
func (f *fixture) run(ctx context.Context, steps string) (Overview, error) {
	f.t.Helper()
	f.steps = nil
	r := f.open()
	assert.NilError(f.t, r.Preflight(f.t.Context()))
	failed := r.Run(ctx)
	assert.Equal(f.t, strings.Join(f.steps, ", "), steps)
	assert.Equal(f.t, Unfinished(f.team.Root), failed != nil)
	overview, err := r.Overview()
	assert.NilError(f.t, err)
	return overview, failed
}

func (f *fixture) finishes(steps string) Overview {
	f.t.Helper()
	overview, err := f.run(f.t.Context(), steps)
	assert.NilError(f.t, err)
	return overview
}

func (f *fixture) fails(kind fault.Kind, steps string) Overview {
	f.t.Helper()
	overview, err := f.run(f.t.Context(), steps)
	assert.ErrorContains(f.t, err, "The reset is unfinished")
	assert.Equal(f.t, fault.KindOf(err), kind)
	return overview
}

func (f *fixture) failOnce(step string, kind fault.Kind) {
	f.before[step] = func() error {
		delete(f.before, step)
		return kind.Errorf("%s failed", step)
	}
}

func (f *fixture) step(verb, name string) error {
	f.steps = append(f.steps, verb+" "+name)
	if hook := f.before[verb+" "+name]; hook != nil {
		return hook()
	}
	return nil
}

func (f *fixture) StopInstance(_ context.Context, name, instance, _ string) (registry.Row, error) {
	assert.Equal(f.t, f.row(name).Instance, instance)
	if err := f.step("stop", name); err != nil {
		return registry.Row{}, err
	}
	f.edit(name, func(row *registry.Row) { row.Status = registry.Stopped })
	return f.row(name), nil
}

func (f *fixture) Purge(_ context.Context, name, instance, _ string) error {
	assert.Equal(f.t, f.row(name).Instance, instance)
	if err := f.step("purge", name); err != nil {
		return err
	}
	f.edit(name, func(row *registry.Row) { row.Status, row.ConversationID = registry.Terminated, "" })
	return nil
}

func (f *fixture) Create(_ context.Context, row registry.Row) (session.Agent, error) {
	if err := f.step("create", row.Name); err != nil {
		return session.Agent{}, err
	}
	row.Status, row.Pane.PID, row.Pane.Start = registry.Running, f.process.PID, f.process.Start
	if !f.lateIDs {
		row.ConversationID = uuid.NewString()
	}
	f.update(func(rows *registry.Registry) { rows.Put(row) })
	return f.team.Agent(row.Name)
}

func (f *fixture) Resume(_ context.Context, name string) (session.Agent, session.Resumption, error) {
	a, err := f.team.Agent(name)
	return a, session.AlreadyRunning, err
}

func (f *fixture) AwaitReady(context.Context, session.Agent) error { return nil }

func (f *fixture) AwaitConversation(_ context.Context, a session.Agent, _ time.Duration) (string, error) {
	if err := f.step("await", a.Name); err != nil || f.shownIDs[a.Name] != "" {
		return f.shownIDs[a.Name], err
	}
	return "", fault.IDPending.Errorf("%s has not shown its conversation ID", a.Name)
}

func (f *fixture) Follow(_ context.Context, a *session.Agent, _ bool) error {
	f.edit(a.Name, func(row *registry.Row) { row.ConversationID = f.shownIDs[a.Name] })
	a.Row = f.row(a.Name)
	return nil
}

func (f *fixture) OpenJobs(context.Context) ([]delegation.Job, error) { return f.openJobs, nil }

func (f *fixture) OnboardAs(_ context.Context, a *session.Agent, _ string) error {
	return f.step("onboard", a.Name)
}

func (f *fixture) AwaitOnboarding(context.Context, string) (delegation.Job, error) {
	return delegation.Job{}, delegation.ErrNoJob
}

// renewal is the steps that take each agent from its old conversation to a new one.
func renewal(names ...string) string {
	var steps []string
	for _, name := range names {
		steps = append(steps, fmt.Sprintf("stop %[1]s, purge %[1]s, create %[1]s, onboard %[1]s", name))
	}
	return strings.Join(steps, ", ")
}
