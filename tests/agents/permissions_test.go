//go:build agents

package agents

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
	"multi-agent-mux/tests/rig"
)

// outsideFolder is neither in the repository nor among the temporary files, which a sandbox leaves open.
func (w *world) outsideFolder() string {
	dir, err := os.MkdirTemp("/var/tmp", "mam")
	w.Must(err)
	w.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func TestReadOnlyAgentReadsAndRunsButCannotEdit(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		// The user's own settings are generous, and must not count.
		w.Write(w.Home+"/.claude/settings.json",
			`{"permissions":{"allow":["Edit","Write"],"defaultMode":"acceptEdits"}}`)
		if c == codex {
			w.addUsersSettings(codex)
		}
		cache := w.outsideFolder()
		w.Write("check.sh", "mktemp >/dev/null && touch "+cache+"/built && echo CHECK-OK\n")
		w.create(c, "rev", "reviewer", "--no-onboard", "--allow", "sh check.sh && git status", "--writable", cache)
		before := w.Git("status", "--porcelain")

		w.model.Use(taking(
			model.Reply{Read: w.Path("README.md")},
			model.Reply{Shell: "sh check.sh && git status"},
			model.Reply{Write: &model.File{Path: w.Path("written.txt"), Content: "x"}},
			model.Reply{Shell: "echo x >> README.md"},
		))
		w.submit("rev", "Review.").Run().OK().Says("# A project", "CHECK-OK")
		assert.Equal(t, w.Git("status", "--porcelain"), before)
		w.wantNoPrompts()
	})
}

func TestOnlyFullPermissionsWriteAnywhere(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		granted, other := w.outsideFolder(), w.outsideFolder()
		write := func(path string) model.Reply { return model.Reply{Write: &model.File{Path: path, Content: "x"}} }

		w.create(c, "fenced", "creator", "--no-onboard", "--writable", granted)
		w.model.Use(taking(write(granted+"/file"), write(other+"/file")))
		result := w.submit("fenced", "Write.").Run().OK()
		assert.Assert(t, w.Exists(granted+"/file") && !w.Exists(other+"/file"), "%s", result)
		w.stop("fenced")

		w.create(c, "free", "creator", "--no-onboard", "--permissions", "full")
		w.model.Use(taking(write(other+"/file"), model.Reply{Shell: "sh -c 'touch " + other + "/touched'"}))
		w.submit("free", "Write.").Run().OK()
		assert.Assert(t, w.Exists(other+"/file") && w.Exists(other+"/touched"))
	})
}

func TestAgentArgsWinAndTheirPromptsAreShown(t *testing.T) {
	args := map[*cli][]string{
		claude: {"--model", "theirs", "--permission-mode", "manual"},
		codex:  {"-m", "theirs", "-s", "read-only", "-a", "on-request"},
	}
	asking := map[*cli]model.Reply{
		claude: {Shell: "touch asked"},
		codex: {Call: &model.Call{Name: "exec_command", Arguments: map[string]any{
			"cmd": "touch asked", "sandbox_permissions": "require_escalated", "justification": "May I?",
		}}},
	}
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.create(c, "ours", "reviewer", "--model", "ours")
		assert.Equal(t, w.requestsOf(w.lastJob().ID)[0].Model, "ours")
		w.stop("ours")

		w.create(c, "theirs", "creator", append([]string{"--no-onboard", "--model", "ours", "--"}, args[c]...)...)
		w.model.Use(taking(asking[c]))
		w.submit("theirs", "Work.").With("MAM_BLOCKED_WAIT_S=1").Run().Exits(7).Says("permission")
		assert.Equal(t, w.requestsOf(w.lastJob().ID)[0].Model, "theirs")
		assert.Equal(t, w.Session("theirs").State, "blocked")
		assert.Assert(t, !w.Exists("asked"))
	})
}

func TestWorktreeCreatorInAnAwkwardFolder(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.Setenv("MAM_AUTOCOMPLETE", "off") // so that it must write its report, and run `done`
		w.create(c, "maker", "creator", "--worktree", "feature")
		tree := w.Session("maker").Pane.Cwd
		w.model.Use(taking(model.Reply{Write: &model.File{Path: tree + "/made.txt", Content: "made\n"}}))
		w.submit("maker", "Work.").Run().OK()
		assert.Equal(t, w.lastJob().Reason, "done")

		w.create(c, "rev", "reviewer", "--no-onboard")
		w.model.Use(taking(model.Reply{Read: tree + "/made.txt"}))
		w.submit("rev", "Review.").Run().OK().Says("made")
		w.wantNoPrompts()

		id := w.conversation("maker")
		assert.Assert(t, c.stored(w, id) != "")
		w.purge("maker").Run().OK()
		assert.Equal(t, c.stored(w, id), "")
	}, rig.RepoAt(`it's "가나다" (1) [x] $y/`+strings.Repeat("long-", 40)))
}

func TestUsersSettingsAreNotEdited(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		settings := w.Home + map[*cli]string{claude: "/.claude/settings.json", codex: "/.codex/config.toml"}[c]
		if c == claude {
			w.Write(settings, "{}\n")
		}
		before := w.Read(settings)
		w.create(c, "agent", "creator")
		w.stop("agent")
		assert.Assert(t, !strings.Contains(w.Read(settings), w.Repo) && strings.HasPrefix(w.Read(settings), before))
		// The trust was for that agent alone.
		w.Mam("create", "--agent", c.kind, "--session", "next", "--role", "creator").Run().Exits(7).
			Says("trust this folder")
	})
}

func TestInstalledSkillsReachTheModel(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) { w.wantSkillsListed(c) })
}

func (w *world) wantSkillsListed(c *cli) {
	w.t.Helper()
	w.create(c, "agent", "creator")
	request := string(w.requestsOf(w.lastJob().ID)[0].Body)
	for _, skill := range strings.Fields("create stop resume status monitor delegate-job loop reset update") {
		assert.Check(w.t, strings.Contains(request, "multi-agent-mux-"+skill+":"),
			"%s does not list the skill %s", c.kind, skill)
	}
}
