package teamfile

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/loop"
)

func TestEveryKey(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	file, err := parse(`version: 1
Agents:
  - name: 제작자
    Kind: Claude-Code
    role: CREATOR
    model: 4.10
    allow: &checks [make lint, true]
    writable: [~/.cache, ../out, /var/tmp/]
    args: [--effort, 010, ""]
    worktree: mam/work
    setup: |
      npm ci
  - {kind: custom, role: reviewer, command: ./bot, permissions: Full, allow: *checks, args: }
loop:
  verify: "! grep -r TODO src"
  exclude: ["*.log"]
  plan-talk: 0
  max_loop: 010
  max_rebut: 2
  max_rebut_total: 4
  max_tokens: 1_000
  timeout: 90
  wait_limit: 2h
---
`, "/srv/repo")
	assert.NilError(t, err)
	checks := []string{"make lint", "true"}
	assert.DeepEqual(t, file, File{
		Agents: []Member{
			{
				Name: "제작자", Kind: "claude", Role: "creator", Model: "4.10", Permissions: "workspace", Allow: checks,
				Writable: []string{"/home/me/.cache", "/srv/out", "/var/tmp"}, Args: []string{"--effort", "010", ""},
				Worktree: "mam/work", Setup: "npm ci",
			},
			{
				Name: "reviewer-custom", Kind: "custom", Role: "reviewer", Permissions: "full", Command: "./bot",
				Allow: checks,
			},
		},
		Loop: Loop{loop.Settings{
			"verify": {"! grep -r TODO src"}, "exclude": {"*.log"}, "plan-talk": {"0"}, "max-loop": {"10"},
			"max-rebut": {"2"}, "max-rebut-total": {"4"}, "max-tokens": {"1000"}, "timeout": {"1m30s"},
			"wait-limit": {"2h0m0s"},
		}},
	})
}

func TestMistakesNameTheirLine(t *testing.T) {
	const agent = "agents:\n  - kind: claude\n    role: creator\n"
	twoSetups := agent + "    worktree: w\n    setup: a\n  - {kind: codex, role: reviewer, worktree: w, setup: b}"
	for content, want := range map[string]string{
		"agnets: []":                           `line 1: unknown key "agnets"; did you mean agents?`,
		"verify: make":                         `line 1: unknown key "verify"; `,
		"- a":                                  "line 1: the file must be `key: value` lines",
		"version: 2\nnovelty: 1":               "format version 2",
		"agents:\n\t- kind: claude":            "line 2",
		"agents: {a: b}":                       "line 1: agents must be a list",
		"agents:\n  - claude":                  "line 2: an agent must be `key: value` lines",
		"agents:\n  - role: creator":           "line 2: this agent has no kind",
		"agents:\n  - kind: codex":             "line 2: this agent has no role",
		"agents:\n  - kind: cluade":            `line 2: unknown kind "cluade"; did you mean claude?`,
		"agents:\n  - role: reveiwer":          `line 2: unknown role "reveiwer"; did you mean reviewer?`,
		"agents:\n  - role: boss":              "one of planner, creator, reviewer",
		agent + "    permissions: readonly":    "line 4: unknown permissions \"readonly\"; did you mean read-only?",
		agent + "    role: planner":            "line 4: role is given on line 3 already",
		agent + "    allow: make test":         "line 4: allow must be a list",
		agent + "    allow:\n      - echo: hi": "line 5: allow must be text",
		agent + "    name: a b":                "line 4: the name",
		agent + "    writable: [$HOME/x]":      "line 4: no shell reads $HOME/x",
		agent + agent[8:]:                      "line 4: an earlier agent is named creator-claude",
		agent + "---\nloop: {verify: make}":    "line 4: a second document",
		"loop:\n  verify:":                     "line 2: verify has no value",
		"loop:\n  verify: ' '":                 "line 2: verify is empty",
		"loop:\n  verify: ! grep TODO x":       "line 2: YAML drops a !",
		"loop:\n  exclude:\n    - *.log":       "line 3",
		"loop:\n  exclude:\n    - *log":        "line 3: unknown anchor",
		"```yaml\nagents:":                     "line 1",
		agent + "   model: big\n    name: x":   "line 4: did not find expected",
		"loop:\n  max_loops: 1\n  timeout: 0": "line 2: unknown key \"max_loops\"; did you mean max_loop?\n" +
			".mam.yaml, line 3: timeout must be more than 0",
		"loop:\n  max_loop: 0":       "line 2: max_loop must be a whole number from 1 up",
		"loop:\n  max_tokens: 1,000": "line 2: max_tokens must be a whole number",
		"loop:\n  wait_limit: soon":  `line 2: wait_limit: "soon" is not a length of time`,

		"agents:\n  - {kind: custom, role: creator}": "line 2: a custom agent needs `command:`",

		twoSetups: "line 6: an earlier agent gives the same worktree another setup",
	} {
		_, err := parse(content, "/")
		assert.Check(t, err != nil && strings.Contains(err.Error(), want), "%q gave: %v", content, err)
	}
}

func TestEveryAgentMayRunTheVerifyCommand(t *testing.T) {
	file, err := parse("agents: [{kind: grok, role: creator}, {kind: grok, role: reviewer}, "+
		"{kind: claude, role: reviewer}]\nloop: {verify: make}", "/")
	assert.NilError(t, err)
	for _, member := range file.Agents {
		assert.DeepEqual(t, file.DesiredRow(member).Settings.Allow, []string{"make"})
	}
}
