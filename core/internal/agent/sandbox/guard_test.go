package sandbox

import (
	"encoding/json"
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/registry"
)

func TestGuardWithoutASandbox(t *testing.T) {
	home := realPath(t.TempDir())
	tree := home + "/tree"
	agenttest.Append(t, home+"/.ssh/id", "key")
	agenttest.Append(t, tree+"/.git/hooks/sample")
	assert.NilError(t, os.Symlink(home+"/.ssh", tree+"/link"))
	assert.NilError(t, os.Symlink(home+"/new", tree+"/dangling"))
	launch := agent.Launch{Mam: "/my bin/mam"}
	launch.StateDir, launch.Pane.Cwd = t.TempDir(), tree
	launch.Settings = registry.Settings{Allow: []string{"go test && tail"}, Home: map[string]string{"HOME": home}}
	policy := Policy{Access: map[string]Access{tree: Writable, tree + "/.git/hooks": ReadOnly, home + "/.ssh": Secret}}
	_, err := policy.WriteGuard(launch, map[string]Tool{
		"run": {Runs: "it"}, "read": {Reads: "it"}, "search": {Searches: "it"}, "write": {Writes: "it"},
		"patch": {Patches: "it"}, "fetch": {Online: true}, "spawn": {Forbidden: []string{"it"}},
	})
	assert.NilError(t, err)

	for tool, inputs := range map[string]struct{ allowed, refused []string }{
		"run": {
			[]string{
				"go test", "go test ./... -run 'A|B' 2>&1 | tail -3", `'/my bin/mam' job fail 1 "no (way); none"`,
			},
			[]string{
				"", "ls", "go tests", "go test; ls", "go test\nls", "go test > x", "go test $(ls)", "go test & ls",
				"go test \"`ls`\"", "A=b go test", "go test <(ls)", `'/my bin/mam' job submit --validate ls`,
			},
		},
		"read": {
			[]string{"a.go", "../library/a.go", "~/notes", "/etc/hostname"},
			[]string{"~/.ssh/id", "../.ssh/id", "link/id", "link/../.ssh/id", "~root/.ssh/id", "/proc/self/environ"},
		},
		"search": {[]string{"", ".", tree + "/.git"}, []string{"~", "..", "/", "link"}},
		"write": {
			[]string{"a.go", "./new/folder/a.go", tree + "/a.go"},
			[]string{"~/a", "../a", ".git/hooks/pre-commit", "link/a", "dangling", " ~/a", `"/etc/a"`},
		},
		"patch": {
			[]string{"*** Begin Patch\n*** Update File: a.go\n*** End Patch"},
			[]string{"*** Update File: a.go\n*** Add File: ../a", "*** Move File: a.go -> ../a"},
		},
		"spawn":   {[]string{""}, []string{"program"}},
		"fetch":   {nil, []string{""}},
		"unknown": {nil, []string{""}},
	} {
		judge := func(input string) error {
			payload, _ := json.Marshal(map[string]any{"toolName": tool, "toolInput": map[string]string{"it": input}})
			return Judge(launch.StateDir, payload)
		}
		for _, input := range inputs.allowed {
			assert.Check(t, judge(input), "%s %q", tool, input)
		}
		for _, input := range inputs.refused {
			assert.Check(t, judge(input) != nil, "%s %q", tool, input)
		}
	}
	assert.ErrorContains(t, Judge(launch.StateDir, []byte(`{"toolName":"write","toolInput":"{cut"}`)), "too large")
	assert.Assert(t, Judge(t.TempDir(), []byte(`{"toolName":"read"}`)) != nil, "a missing guard must refuse")
}
