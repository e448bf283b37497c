package sandbox

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

//go:embed shell.sh
var shellScript string

// WriteShell writes a program that takes bash's arguments and runs bash under the policy, and returns its path.
// The program is named bash, since CLIs choose a shell's arguments by its name. A list of hosts closes the network.
func (p Policy) WriteShell(in agent.Instance) (string, error) { return p.writeShell(in, nil) }

func (p Policy) writeShell(in agent.Instance, rules []string) (string, error) {
	for _, path := range p.Paths(ReadOnly, Writable, Secret) {
		function := map[Access]string{ReadOnly: "read_only", Writable: "writable", Secret: "secret"}[p.Access[path]]
		rules = append(rules, text.ShellCommand(function, path))
	}
	rules = append(rules, "hide_sockets")
	if !p.Network.Open() {
		rules = append(rules, "close_network")
	}
	for _, entry := range p.Env {
		name, value, _ := strings.Cut(entry, "=")
		rules = append(rules, text.ShellCommand("set_variable", name, value))
	}
	path := filepath.Join(in.StateDir, "sandbox", "bash")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", fmt.Errorf("cannot write the sandbox's shell: %w", err)
	}
	script := strings.Replace(shellScript, "# RULES", strings.Join(rules, "\n"), 1)
	if err := statefile.Write(path, []byte(script)); err != nil {
		return "", err
	}
	return path, os.Chmod(path, 0o700)
}
