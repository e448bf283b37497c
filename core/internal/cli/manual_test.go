package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/golden"
)

// `make docs` runs this test with -update.
func TestManualListsTheCommands(t *testing.T) {
	preface, err := os.ReadFile("testdata/commands-preface.md")
	assert.NilError(t, err)
	page := string(preface)
	for _, command := range newApp(Streams{}).VisibleCommands() {
		page += manualSection("mam", command)
	}
	path, err := filepath.Abs("../../../docs/commands.md")
	assert.NilError(t, err)
	golden.Assert(t, page, path, "run `make docs`")
}

func manualSection(parent string, command *cli.Command) string {
	name := parent + " " + command.Name
	usage := []string{name}
	if len(command.VisibleFlags()) > 0 {
		usage = append(usage, "[FLAGS]")
	}
	if command.ArgsUsage != "" {
		usage = append(usage, command.ArgsUsage)
	} else if len(command.VisibleCommands()) > 0 && len(usage) == 1 {
		usage = append(usage, "COMMAND")
	}
	section := fmt.Sprintf("\n%s %s\n\n`%s`: %s.\n", strings.Repeat("#", strings.Count(name, " ")+1), name,
		strings.Join(usage, " "), command.Usage)
	if command.Description != "" {
		section += "\n" + command.Description + "\n"
	}
	if len(command.VisibleFlags()) > 0 {
		section += "\n| Flag | Meaning |\n|---|---|\n"
	}
	for _, flag := range command.VisibleFlags() {
		section += manualRow(flag)
	}
	for _, subcommand := range command.VisibleCommands() {
		section += manualSection(name, subcommand)
	}
	return section
}

// manualRow is the flag's line of --help as a table row.
func manualRow(flag cli.Flag) string {
	names, meaning, _ := strings.Cut(strings.ReplaceAll(flag.String(), "|", `\|`), "\t")
	if single, _, repeats := strings.Cut(names, " [ "); repeats {
		names, meaning = single, meaning+"; may be repeated"
	}
	return fmt.Sprintf("| `%s` | %s |\n", names,
		strings.TrimSpace(strings.NewReplacer("(default: false)", "", "<", "&lt;").Replace(meaning)))
}

func TestEveryCommandAndFlagIsExplained(t *testing.T) {
	pending := newApp(Streams{}).VisibleCommands()
	for ; len(pending) > 0; pending = slices.Concat(pending[1:], pending[0].VisibleCommands()) {
		assert.Check(t, pending[0].Usage != "", "command %s", pending[0].Name)
		for _, flag := range pending[0].VisibleFlags() {
			assert.Check(t, flag.(cli.DocGenerationFlag).GetUsage() != "", "%s --%s", pending[0].Name, flag.Names()[0])
		}
	}
}
