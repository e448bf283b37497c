package install

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

// commandsOf returns a page's blocks of shell commands, without their comments.
func commandsOf(t *testing.T, name string) (blocks []string) {
	page, err := os.ReadFile("../../" + name)
	assert.NilError(t, err)
	for _, block := range regexp.MustCompile("(?ms)^```sh\n(.*?)^```$").FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, regexp.MustCompile(` +# .*`).ReplaceAllString(block[1], ""))
	}
	return blocks
}

func TestTheCommandsOfBothReadmesRunAsWritten(t *testing.T) {
	t.Parallel()
	blocks := commandsOf(t, "README.md")
	assert.DeepEqual(t, commandsOf(t, "README.ko.md"), blocks)

	w := rig.New(t, rig.Bare(), rig.RepoAt("home/my-project"))
	allowGo(w)
	w.AddTools("make")
	w.Link("claude", w.ScriptedAgent)
	script := ""
	for _, block := range blocks {
		if strings.HasPrefix(block, "make ") { // these are the tests themselves, so only their targets are looked up
			w.Command("bash", "-ec", strings.ReplaceAll(block, "make ", "make --dry-run ")).In(w.Checkout).Run().OK()
		} else {
			script += block
		}
	}
	keyboard, terminal, err := pty.Open()
	assert.NilError(t, err)
	defer keyboard.Close()
	defer terminal.Close()
	_, err = keyboard.WriteString("y\n")
	assert.NilError(t, err)
	shell := w.Command("bash", "-ec", script).In(w.Checkout)
	shell.Cmd.Stdin = terminal
	shell.Run().OK().Says("approved in round 1")
	assert.Assert(t, strings.Contains(w.Read("../report.html"), "Reject an empty name"))
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md", "../../README.ko.md") {
		content, err := os.ReadFile(page)
		assert.NilError(t, err)
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).
			FindAllStringSubmatch(string(content), -1) {
			file := filepath.Join(filepath.Dir(page), link[1])
			if link[1] == "" {
				file = page
			}
			linked, err := os.ReadFile(file)
			assert.Check(t, err, page)
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(link[2], "-", ",?[ -]") + "$")
			assert.Check(t, link[2] == "" || heading.Match(linked), "%s: %s", page, link[0])
		}
	}
}
