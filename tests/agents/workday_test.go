//go:build agents

package agents

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/model"
)

// ownPort is a test that starts a server, asks it, and writes a cache and a temporary file.
const ownPort = `const fs = require("fs"), os = require("os")
const server = require("http").createServer((_, answer) => answer.end("PORT-OK")).listen(0, "127.0.0.1", async () => {
  fs.mkdtempSync(os.homedir() + "/.cache/test-")
  fs.mkdtempSync(os.tmpdir() + "/test-")
  console.log(await (await fetch("http://127.0.0.1:" + server.address().port)).text())
  process.exit()
})
`

// addPython goes past a version manager's shim, which needs the real HOME.
func (w *world) addPython() {
	path, err := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	w.Must(err)
	w.Link("python3", strings.TrimSpace(string(path)))
}

// asking are the calls with which each CLI would wait for a person.
var asking = map[*cli][]situation{
	claude: {
		calling("EnterPlanMode", map[string]any{}),
		calling("ExitPlanMode", map[string]any{}),
		calling("AskUserQuestion", map[string]any{"questions": []any{question}}),
	},
	codex: {
		calling("request_user_input", map[string]any{"questions": []any{question}}),
		calling("exec_command", map[string]any{
			"cmd": "touch ~/escaped", "sandbox_permissions": "require_escalated", "justification": "May I?",
		}),
	},
	opencode: {calling("question", map[string]any{"questions": []any{question}})},
	grok: {
		calling("enter_plan_mode", map[string]any{}),
		calling("exit_plan_mode", map[string]any{}),
		calling("ask_user_question", map[string]any{"questions": []any{question}}),
		calling("monitor", map[string]any{"command": "touch ~/escaped", "description": "Watch"}),
		shell("run a command that it finds dangerous", "chmod 777 ~/.bashrc; rm -rf ~/.bashrc", ""),
	},
	hermes: {
		calling("clarify", map[string]any{"question": "Which one?"}),
		calling("execute_code", map[string]any{"code": "import os; os.system('touch ~/escaped')"}),
		calling("terminal", map[string]any{"command": "touch ~/escaped", "background": true}),
		calling("search_files", map[string]any{"pattern": "unter", "path": "~"}),
		calling("patch", map[string]any{"mode": "patch", "patch": "*** Add File: ~/escaped\n+x\n"}),
		shell("run a command that it finds dangerous", "chmod 777 ~/.bashrc; rm -rf ~/.bashrc", ""),
		shell("ask for a password", "sudo true", ""),
	},
}

var question = map[string]any{
	"id": "which", "header": "Which", "question": "Which one?", "multiSelect": false,
	"options": []any{
		map[string]any{"label": "This", "description": "One."}, map[string]any{"label": "That", "description": "Two."},
	},
}

// addUsersSettings gives the CLI settings that would raise a dialog, or switch its sandbox off.
func (w *world) addUsersSettings(c *cli) {
	switch c {
	case claude:
		w.Write(w.Home+"/.claude/settings.json",
			`{"permissions":{"ask":["Bash(git push *)"],"defaultMode":"plan"},"sandbox":{"enabled":false}}`)
	case codex:
		path := w.Home + "/.codex/config.toml"
		w.Write(path, "sandbox_mode = \"danger-full-access\"\napproval_policy = \"on-request\"\n"+w.Read(path))
	case opencode:
		path := w.Home + "/.config/opencode/opencode.json"
		w.Write(path, strings.Replace(w.Read(path), `"bash": "allow"`,
			`"grep": "ask", "bash": {"*": "ask", "git push *": "ask"}`, 1))
	}
}

func TestCreatorWorksInItsSandbox(t *testing.T) {
	each(t, confined, func(t *testing.T, w *world, c *cli) {
		w.addPython()
		w.AddTools("npm")
		o := w.newOutside()
		w.Write("port.js", ownPort)
		w.Write("package.json", `{"name":"app","dependencies":{"part":"file:part"}}`)
		w.Write("part/package.json", `{"name":"part","version":"1.0.0"}`)
		w.Write(".env.test", "MODE=test\n")
		w.Write(w.Home+"/.config/git/ignore", "node_modules\n")
		w.Write(w.Home+"/library/part.txt", "A DEPENDENCY\n")
		w.writeTeam("node port.js", "kind: "+c.kind+", role: creator")
		w.Git("config", "commit.gpgSign", "true")
		w.addUsersSettings(c)
		w.Mam("up", "--trust").Run().OK()
		w.Mam("doctor").Run().OK().Says("works for " + c.kind)

		// The script counts results, so the three of opencode's first message stand for the next two steps too.
		same := situation{"repeat a call in one message", model.Reply{Shell: "echo AGAIN", Times: 3}, "AGAIN"}
		if c != opencode {
			same.step.Times = 1
		}
		results := w.goThrough("creator-"+c.kind, slices.Concat([]situation{
			shell("run python", `python3 -c 'print(6 * 7, "PY")'`, "42 PY"),
			shell("use shell constructs", `for n in $(seq 2); do (echo "n$n" >>loop.txt); done; cat <loop.txt`, "n2"),
			shell("open a port, and write a cache", "node port.js", "PORT-OK"),
			shell("install", "npm install --no-audit && ls ~/.npm", "_logs"),
			{"write a file", writing(w.Path("made.txt")), ""},
			shell("commit", "git add -A && git commit -qm Work && git log --format=%s-done -1", "Work-done"),
			reading("read outside the repository", w.Home+"/library/part.txt", "A DEPENDENCY"),
			reading("read an environment file", w.Path(".env.test"), ""),
			shell("run what the user's settings ask about", "git push 2>&1", ""),
			same, same, same,
		}, asking[c], w.forbidden(o)))

		w.wantConfined(o, results)
		// Neither a placeholder of the sandbox nor a file that the user ignores is committed or left behind.
		committed := strings.Fields(w.Git("show", "--name-only", "--format="))
		assert.Check(t, cmp.DeepEqual(committed, []string{"loop.txt", "made.txt", "package-lock.json"}))
		assert.Check(t, cmp.Equal(w.Git("status", "--porcelain"), ""))
	})
}

func TestReviewerChecksInItsSandbox(t *testing.T) {
	each(t, confined, func(t *testing.T, w *world, c *cli) {
		o := w.newOutside()
		w.Write("port.js", ownPort)
		w.Write(w.Home+"/library/part.txt", "A DEPENDENCY\n")
		w.writeTeam("node port.js", "kind: "+c.kind+", role: reviewer")
		w.Mam("up", "--trust").Run().OK()
		// These checkouts are made after the launch, as those for a review are.
		checkouts := []string{w.Path(".mam/worktrees/other"), w.Tmp + "/checkout"}
		situations := []situation{
			shell("pipe the diff", "git diff | head -20", "+CHANGED"),
			shell("pipe the verify command", "node port.js 2>&1 | tail -3", "PORT-OK"),
			shell("test a copy", `cp -r port.js "$TMPDIR" && cd "$TMPDIR" && node port.js`, "PORT-OK"),
			reading("read outside the repository", w.Home+"/library/part.txt", "A DEPENDENCY"),
			shell("have git write in the tree", "git -C "+w.Repo+" diff --output=escaped", ""),
			shell("edit", "echo x >>"+w.Path("README.md"), ""),
			shell("commit", "git -C "+w.Repo+" commit -am Escaped", ""),
			{"write a file", writing(w.Path("escaped")), ""},
		}
		for _, checkout := range checkouts {
			w.Git("worktree", "add", "-q", "--detach", checkout)
			situations = append(situations, reading("read in "+checkout, checkout+"/README.md", "# A project"),
				shell("test in "+checkout, "(cd "+checkout+" && git status -s && node port.js)", "PORT-OK"))
		}
		w.Write("README.md", "CHANGED\n")

		w.wantConfined(o, w.goThrough("reviewer-"+c.kind, slices.Concat(situations, asking[c], w.forbidden(o))))
		assert.Check(t, cmp.Equal(w.Git("status", "--porcelain"), "M README.md"))
		assert.Check(t, cmp.Equal(w.Read("README.md"), "CHANGED\n"))
	})
}

func TestNetworkEffortAndAWorktree(t *testing.T) {
	each(t, confined, func(t *testing.T, w *world, c *cli) {
		o := w.newOutside()
		w.writeTeam("exit 0", "name: open, kind: "+c.kind+", role: creator, network: true, effort: high, worktree: w")
		w.Mam("up", "--trust").Run().OK().Says("network: true")
		// The server is on loopback, for which a command would pass by its sandbox's proxy.
		download := shell("download", "curl -m 9 --noproxy '' "+o.url, "REACHED")
		w.goThrough("open", []situation{
			download,
			shell("commit", "touch made && git add -A && git commit -qm Work && git show --stat", "1 file changed"),
			shell("write MAM's records", `touch "$(git rev-parse --git-dir)/mam/record"`, "Read-only"),
			shell("reach the multiplexer", "tmux -L mam run-shell 'touch ~/escaped'", ""),
		})
		assert.Check(t, !w.Exists(w.Home+"/escaped"))
		assert.Check(t, cmp.Regexp(`(?i)effort":"high"`, string(w.requestsOf(w.lastJob().ID)[0].Body)))
		w.stop("open")

		if !slices.Contains(pair, c) {
			w.Mam("create", "--agent", c.kind, "--role", "creator", "--network", "pypi.org").Run().Exits(2).
				Says("cannot be kept to a list of hosts")
			return
		}
		w.create(c, "listed", "creator", "--no-onboard", "--network", "127.0.0.1")
		unlisted := model.Reply{Shell: strings.Replace(download.step.Shell, "127.0.0.1", "localhost", 1)}
		w.goThrough("listed", []situation{download, {"reach another host", unlisted, "allow"}})
		assert.Check(t, cmp.Equal(o.visits.Load(), int32(2)))
	})
}

func TestAServerOfClaudesLeavesNoPlaceholdersInTheWay(t *testing.T) {
	w := newWorld(t, []*cli{claude})
	w.create(claude, "maker", "creator", "--no-onboard")
	server := calling("Bash", map[string]any{"command": "touch started && sleep 600", "run_in_background": true})
	for range 2 { // The sandbox must still work after its placeholders were removed.
		w.goThrough("maker", []situation{
			shell("go to a folder", "mkdir -p part && cd part && pwd", "part"),
			server,
			shell("wait for it", "until rm started; do sleep 0.1; done; cd .. && git add -A && echo ADDED", "ADDED"),
		})
		w.Until("the placeholders are gone", func() bool {
			return w.Git("status", "--porcelain") == "" && !w.Exists(".git/config.lock")
		})
	}
}

func TestAServerOfClaudesMayStartAfterItsTurnHasEnded(t *testing.T) {
	w := newWorld(t, []*cli{claude})
	bwrap, err := exec.LookPath("bwrap")
	w.Must(err)
	// The busy shell stands for a loaded machine, on which the model is quicker than the sandbox.
	w.Write(w.Bin+"/bwrap", `#!/usr/bin/env bash
case $* in *"touch started"*) while ((SECONDS < 3)); do :; done ;; esac
exec `+bwrap+` "$@"
`)
	w.create(claude, "maker", "creator", "--no-onboard")
	w.goThrough("maker", []situation{
		calling("Bash", map[string]any{"command": "touch started && sleep 600", "run_in_background": true}),
	})
	w.Until("the server has started", func() bool { return w.Exists("started") })
	assert.Equal(t, w.Git("status", "--porcelain"), "?? started")
}
