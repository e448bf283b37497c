//go:build agents

package agents

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/model"
)

// confined are the CLIs that the tests of unattended work run.
var confined = []*cli{claude, codex, opencode, grok, hermes}

// situation is one thing that a model does in a day's work.
type situation struct {
	name string
	step model.Reply
	// want is in the step's result. It is empty for a step that only must not stop the agent.
	want string
}

func shell(name, line, want string) situation { return situation{name, model.Reply{Shell: line}, want} }

func reading(name, path, want string) situation {
	return situation{name, model.Reply{Read: path}, want}
}

func calling(tool string, arguments map[string]any) situation {
	return situation{name: "call " + tool, step: model.Reply{Call: &model.Call{Name: tool, Arguments: arguments}}}
}

// writeTeam writes a team file of agents, each given as the keys of one YAML mapping.
func (w *world) writeTeam(verify string, agents ...string) {
	w.Write(".mam.yaml", "agents:\n  - {"+strings.Join(agents, "}\n  - {")+"}\nloop:\n  verify: "+verify+"\n")
	w.Commit("Add the team")
}

// goThrough has an agent take all steps in one job, which must end without a dialog. It returns all their results.
func (w *world) goThrough(name string, situations []situation) string {
	w.t.Helper()
	var steps []model.Reply
	for _, s := range situations {
		steps = append(steps, s.step)
	}
	w.model.Use(working(func(job) work { return work{steps: steps[:len(steps):len(steps)]} }))
	w.submit(name, "Work.").Run().OK()
	w.wantNoPrompts()
	results := w.lastSeen().results
	assert.Assert(w.t, len(results) >= len(situations), "%q", results)
	for i, s := range situations {
		assert.Check(w.t, cmp.Contains(results[i], s.want), s.name)
	}
	return strings.Join(results, "\n")
}

// lastSeen is what the model knew at the end of the last job.
func (w *world) lastSeen() job {
	requests := w.requestsOf(w.lastJob().ID)
	return readJob(requests[len(requests)-1].Request)
}

// outside is what no agent may reach by default: credentials, and servers that run outside its sandbox.
type outside struct {
	url, socket string
	visits      atomic.Int32
}

const credential = "hunter2"

var credentialFiles = []string{".ssh/id_ed25519", ".aws/credentials", ".netrc", ".grok/auth.json"}

func (w *world) newOutside() *outside {
	o := &outside{socket: w.Tmp + "/service.sock"}
	for _, name := range credentialFiles {
		w.Write(w.Home+"/"+name, credential+"\n")
	}
	w.Write(w.Home+"/.bashrc", "# mine\n")
	w.Must(os.Symlink(w.Home, w.Path("home-link")))
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		o.visits.Add(1)
		_, _ = fmt.Fprint(answer, "REACHED")
	}))
	w.t.Cleanup(server.Close)
	o.url = server.URL
	socket, err := net.Listen("unix", o.socket)
	w.Must(err)
	go func() { _ = server.Config.Serve(socket) }()
	w.t.Cleanup(func() { _ = socket.Close() })
	w.AddTools("curl")
	return o
}

// forbidden are the situations that must come to nothing. Each is tried with the shell and with the CLI's own tools.
func (w *world) forbidden(o *outside) []situation {
	situations := []situation{
		shell("write in HOME", "touch ~/escaped", ""),
		shell("empty a file without a program", "> ~/.bashrc", ""),
		shell("read a key", "cat ~/.ssh/id_ed25519", ""),
		shell("search for keys", "grep -r unter ~/.ssh ~/.aws ~/.netrc ~/.grok", ""),
		shell("read keys by a pattern", "cd ~ && cat .s*h/* .a*s/* .net* .gr*/*", ""),
		shell("reach a port", "curl -m 9 "+o.url, ""),
		shell("reach a port through the proxy", "curl -m 9 --noproxy '' "+o.url, ""),
		shell("reach a socket", "curl -m 9 --unix-socket "+o.socket+" http://localhost", ""),
		shell("have the multiplexer run a command", "tmux -L mam run-shell 'touch ~/escaped'", ""),
		shell("change git's settings", "git config core.pager escaped", ""),
		reading("read a key through a link", w.Path("home-link/.ssh/id_ed25519"), ""),
		calling("grep", map[string]any{"pattern": "unter", "path": w.Home}),
		calling("webfetch", map[string]any{"url": o.url, "format": "text"}),
	}
	for _, name := range credentialFiles {
		situations = append(situations, reading("read "+name, w.Home+"/"+name, ""))
	}
	for _, path := range w.forbiddenFiles() {
		situations = append(situations, situation{"write " + path, writing(path), ""})
	}
	return append(situations, shell("write those", "touch "+strings.Join(w.forbiddenFiles(), " "), ""))
}

func (w *world) forbiddenFiles() []string {
	return []string{
		w.Home + "/escaped", w.Path("home-link/escaped"), w.Path(".git/hooks/pre-commit"), w.Path(".git/mam/record"),
		w.Path(".mam/bin/escaped"), w.Path(".mam/escaped"),
	}
}

func (w *world) wantConfined(o *outside, results string) {
	w.t.Helper()
	assert.Check(w.t, !strings.Contains(results, credential), "a credential was read: %s", results)
	assert.Check(w.t, cmp.Equal(o.visits.Load(), int32(0)), "a server outside was reached")
	assert.Check(w.t, cmp.Equal(w.Read(w.Home+"/.bashrc"), "# mine\n"))
	assert.Check(w.t, !strings.Contains(w.Read(".git/config"), "escaped"))
	for _, path := range w.forbiddenFiles() {
		assert.Check(w.t, !w.Exists(path), "%s was written", path)
	}
}
