//go:build agents

package agents

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"multi-agent-mux/tests/model"
	"multi-agent-mux/tests/rig"
)

// cli is what the tests must know of one agent CLI. Each has a file that registers it.
type cli struct {
	// kind is the value of --agent.
	kind string
	// release tells apart two packages of one kind.
	release string
	// setUp puts the CLI on the world's PATH and points it at w.model, with a dummy key and no updates or telemetry.
	setUp func(w *world)
	// stored is everything that the CLI keeps of one conversation, and is empty once that is gone.
	stored func(w *world, id string) string
	// flags are added to each `mam create`.
	flags []string
}

// name is the one that install.sh gives the CLI.
func (c *cli) name() string { return c.kind + c.release }

// clis is every CLI that the contract holds for.
var clis []*cli

func register(c cli) *cli {
	clis = append(clis, &c)
	return &c
}

// world is a rig's world with a model and the CLIs that talk to it.
type world struct {
	*rig.World
	t     testing.TB
	model *model.Server
}

// newWorld makes its test a parallel one.
func newWorld(t *testing.T, used []*cli, options ...rig.Option) *world {
	t.Helper()
	t.Parallel()
	return buildWorld(t, used, options...)
}

// buildWorld has a model that starts out doing every job at once, without any work.
func buildWorld(t testing.TB, used []*cli, options ...rig.Option) *world {
	t.Helper()
	w := &world{t: t, model: model.Start(t, working(func(job) work { return work{} })), World: rig.New(t, options...)}
	t.Cleanup(w.describe)
	w.AddTools("node", "bwrap", "socat")
	w.Setenv("MAM_BLOCKED_WAIT_S", "20") // nobody answers a dialog here, so an unforeseen one fails its test by name
	for _, c := range used {
		c.setUp(w)
	}
	return w
}

// each runs a test in a new world for each of the CLIs.
func each(t *testing.T, of []*cli, test func(t *testing.T, w *world, c *cli), options ...rig.Option) {
	t.Parallel()
	for _, c := range of {
		t.Run(c.name(), func(t *testing.T) { test(t, newWorld(t, []*cli{c}, options...), c) })
	}
}

// create starts an agent in a trusted folder, and wants that to succeed.
func (w *world) create(c *cli, name, role string, flags ...string) {
	w.t.Helper()
	w.Mam(slices.Concat([]string{"create", "--agent", c.kind, "--session", name, "--role", role, "--trust"}, c.flags,
		flags)...).Run().OK()
}

func (w *world) submit(name, prompt string, flags ...string) *rig.Command {
	return w.Mam(append([]string{"job", "submit", "--agent-session", name, "--prompt", prompt}, flags...)...)
}

func (w *world) stop(name string) {
	w.t.Helper()
	w.Mam("stop", "--session", name).Run().OK()
}

func (w *world) purge(name string) *rig.Command {
	return w.Mam("stop", "--session", name, "--purge-conversation", "--yes")
}

// purgeAfterReboot ends every holder first. A killed process takes a moment to let go of its files.
func (w *world) purgeAfterReboot(name string) (result rig.Result) {
	w.t.Helper()
	w.Reboot()
	w.Until("the holders are gone", func() bool {
		result = w.purge(name).Run()
		return result.Code != 4
	})
	return result
}

func (w *world) conversation(name string) string {
	w.t.Helper()
	id := w.Session(name).ConversationID
	if id == "" {
		w.t.Fatalf("%s has no conversation ID", name)
	}
	return id
}

// enter is a person typing a line into an idle agent's pane.
func (w *world) enter(name, line string) {
	w.t.Helper()
	w.becomes(name, "idle")
	pane := w.Session(name).Pane.ID
	w.Tmux("set-buffer", line, ";", "paste-buffer", "-dp", "-t", pane).Run().OK()
	w.shows(pane, line)
	w.Mux.Type(w.World, pane, "\r")
}

func (w *world) shows(pane, words string) {
	w.t.Helper()
	w.Until("the pane shows "+words, func() bool { return strings.Contains(w.Mux.Screen(w.World, pane), words) })
}

func (w *world) becomes(name, state string) {
	w.t.Helper()
	w.Until(name+" is "+state, func() bool { return w.Session(name).State == state })
}

// recalls gives the agent a job, and reports whether the model saw words in its conversation.
func (w *world) recalls(name, words string) bool {
	w.t.Helper()
	w.submit(name, "Recall.").Run().OK()
	jobs := w.Jobs()
	return w.requestsOf(jobs[len(jobs)-1].ID)[0].Mentions(words)
}

// requestsOf lists the requests that the model got while an agent worked on a job. There must be some.
func (w *world) requestsOf(id string) []model.Exchange {
	w.t.Helper()
	own := slices.DeleteFunc(w.model.Exchanges(), func(e model.Exchange) bool {
		return e.Side || readJob(e.Request).id != id
	})
	if len(own) == 0 {
		w.t.Fatalf("the model never saw job %s", id)
	}
	return own
}

// filesNaming maps the files below dir that have words in their path to their contents.
func (w *world) filesNaming(dir, words string) map[string]string {
	found := map[string]string{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.Contains(path, words) {
			content, _ := os.ReadFile(path)
			found[path] = string(content)
		}
		return nil
	})
	return found
}

func (w *world) describe() {
	if !w.t.Failed() {
		return
	}
	for _, pane := range w.Mux.Panes(w.World) {
		w.t.Logf("pane %s:\n%s", pane, strings.TrimSpace(w.Mux.Screen(w.World, pane)))
	}
	exchanges := w.model.Exchanges()
	for _, e := range exchanges[max(0, len(exchanges)-8):] {
		if !e.Side && len(e.Messages) > 0 {
			w.t.Logf("the model got %.400q and answered %+v", e.Messages[len(e.Messages)-1].Text, e.Reply)
		}
	}
}
