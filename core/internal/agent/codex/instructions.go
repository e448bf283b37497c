package codex

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
)

// instructionsKey has one value, so MAM's would replace the user's.
const instructionsKey = "developer_instructions"

// instructionArgs are empty if the user may have instructions of their own.
func instructionArgs(launch agent.Launch) ([]string, error) {
	inArg := func(arg string) bool { return strings.Contains(arg, instructionsKey) }
	inFile := func(path string) bool {
		settings, _ := os.ReadFile(path) // The CLI runs as the same user, so it cannot read more.
		return bytes.Contains(settings, []byte(instructionsKey))
	}
	if !launch.MayInstructBy() || slices.ContainsFunc(launch.Settings.Args, inArg) ||
		slices.ContainsFunc(settingsFiles(launch.Instance), inFile) {
		return nil, nil
	}
	return []string{"-c", instructionsKey + "=" + quote(launch.Instructions)}, launch.Instruct()
}

// settingsFiles lists every file from which the CLI may take settings: the machine's, the user's with their profiles,
// and those of the working folder and its parents.
func settingsFiles(in agent.Instance) []string {
	files := append(agent.Glob("/etc/codex", "*.toml"), agent.Glob(home(in), "*.toml")...)
	for dir := in.Pane.Cwd; ; dir = filepath.Dir(dir) {
		files = append(files, filepath.Join(dir, ".codex", "config.toml"))
		if dir == filepath.Dir(dir) {
			return files
		}
	}
}
