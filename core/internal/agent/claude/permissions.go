package claude

import (
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

// permissions is a permission level in Claude Code's terms.
type permissions struct {
	mode        string
	allow, deny []string
	folders     []string
	warnings    []string
}

// A read-only agent may not submit jobs: --validate would run any command for it.
var readOnlyJobCommands = []string{"start", "progress", "done", "fail", "status", "list", "logs"}

func grant(launch agent.Launch, asRoot bool) permissions {
	granted := permissions{folders: append([]string{launch.JobsDir}, launch.WritableFolders()...)}
	for _, command := range slices.Compact(slices.Concat(launch.Settings.Allow, launch.AllowedCommands())) {
		granted.allowCommand(command)
	}
	job := text.ShellCommand(launch.Mam, "job")
	switch level := launch.Settings.Permissions; {
	case launch.GivenFlag("--permission-mode", "--dangerously-skip-permissions") != "":
		granted.allowCommand(job)
	case level == registry.ReadOnly:
		// A deny rule also beats what the user's own settings allow.
		granted.mode, granted.deny = "dontAsk", []string{"Edit", "Write", "NotebookEdit", "EnterWorktree"}
		for _, command := range readOnlyJobCommands {
			granted.allowCommand(job + " " + command)
		}
	case level == registry.Full && asRoot:
		granted.mode = "acceptEdits"
		granted.allow = append(granted.allow, "Bash", "Read", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch")
		granted.warnings = []string{"claude refuses to skip permission checks as root: its shell, file and web tools are allowed, but others may still ask"}
	case level == registry.Full:
		granted.mode = "bypassPermissions"
	default:
		granted.mode = "acceptEdits"
		granted.allowCommand(job)
	}
	return granted
}

var ruleEscapes = strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`)

// allowCommand allows a command line as it is, and with more arguments.
func (p *permissions) allowCommand(command string) {
	command = ruleEscapes.Replace(strings.TrimSpace(command))
	p.allow = append(p.allow, "Bash("+command+")", "Bash("+command+" *)")
}
