package claude

import (
	"context"
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

// permissions is a permission level in Claude Code's terms. A deny rule also beats what the user's settings allow.
type permissions struct {
	mode        string
	allow, deny []string
	folders     []string
	// sandbox and env are those sections of the settings.
	sandbox, env object
	// placeholders are the paths at which the sandbox may put down a file.
	placeholders []string
	warnings     []string
}

// askingTools wait for a person's answer in every mode.
var askingTools = []string{"EnterPlanMode", "ExitPlanMode", "AskUserQuestion"}

func setsOwnPermissions(in agent.Instance) bool {
	return in.GivenFlag("--permission-mode", "--dangerously-skip-permissions") != ""
}

func grant(ctx context.Context, launch agent.Launch) (permissions, error) {
	granted := permissions{folders: append([]string{launch.JobsDir}, launch.WritableFolders()...)}
	switch {
	case setsOwnPermissions(launch.Instance):
		granted.allowCommands(launch.Settings.Allow...)
		granted.allowCommands(append(launch.AllowedCommands(), text.ShellCommand(launch.Mam, "job"))...)
	case launch.Settings.Permissions == registry.Full:
		granted.allowEverything(os.Geteuid() == 0)
	default:
		policy, err := sandbox.For(ctx, launch)
		if err != nil {
			return granted, err
		}
		return confine(ctx, launch, policy)
	}
	return granted, nil
}

func (p *permissions) allowEverything(asRoot bool) {
	p.mode, p.deny = "bypassPermissions", askingTools
	if asRoot {
		p.mode = "acceptEdits"
		p.allow = []string{"Bash", "Read", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch"}
		p.warnings = []string{"claude refuses to skip permission checks as root: " +
			"its shell, file and web tools are allowed, but others may still ask"}
	}
}

// confine allows what the policy does. The mode dontAsk refuses all else.
func confine(ctx context.Context, launch agent.Launch, policy sandbox.Policy) (granted permissions, err error) {
	// EnterWorktree would move the work to a tree that nobody reviews.
	granted = permissions{mode: "dontAsk", deny: append([]string{"EnterWorktree"}, askingTools...)}
	sorted := sortFolders(launch, policy)
	granted.allow = []string{"Read"}
	granted.deny = append(granted.deny, pathRules("Read", policy.Paths(sandbox.Secret))...)
	if launch.Settings.Permissions == registry.ReadOnly {
		granted.deny = append(granted.deny, "Edit", "Write", "NotebookEdit")
	} else {
		// Further working folders are for the commands that only read. A sandbox would put placeholders in them.
		if !launch.Sandboxed {
			granted.folders = append([]string{launch.JobsDir}, launch.WritableFolders()...)
		}
		allow, deny := sorted.editRules()
		granted.allow, granted.deny = append(granted.allow, allow...), append(granted.deny, deny...)
	}
	granted.allowWeb(policy.Network)
	if !launch.Sandboxed {
		granted.allowCommands(slices.Concat(launch.Settings.Allow, sandbox.ListedCommands(launch))...)
		return granted, nil
	}
	granted.allow = append(granted.allow, "Bash")
	granted.sandbox = sandboxSettings(policy, sorted)
	if launch.Settings.Permissions != registry.ReadOnly {
		granted.placeholders = placeholderPaths(ctx, launch)
	}
	granted.env, err = commandEnv(ctx, launch, policy)
	return granted, err
}

func (p *permissions) allowWeb(network registry.Network) {
	switch {
	case network.Open():
		p.allow = append(p.allow, "WebFetch", "WebSearch")
	case network.Closed():
		p.deny = append(p.deny, "WebFetch", "WebSearch")
	default:
		p.deny = append(p.deny, "WebSearch")
		for _, host := range network {
			p.allow = append(p.allow, "WebFetch(domain:"+host+")")
		}
	}
}

var (
	ruleEscapes    = strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`)
	patternEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "*", `\*`, "?", `\?`)
)

// allowCommands allows each command line as it is, and with more arguments.
func (p *permissions) allowCommands(commands ...string) {
	for _, command := range commands {
		command = ruleEscapes.Replace(strings.TrimSpace(command))
		if rule := "Bash(" + command + ")"; !slices.Contains(p.allow, rule) {
			p.allow = append(p.allow, rule, "Bash("+command+" *)")
		}
	}
}

// pathRules cover each path and all that is in it.
func pathRules(tool string, paths []string) (rules []string) {
	for _, path := range paths {
		rules = append(rules, tool+"("+pathPattern(path)+"/**)")
	}
	return rules
}

// pathPattern matches an absolute path, which starts with two slashes in a rule.
func pathPattern(path string) string { return "/" + ruleEscapes.Replace(patternEscapes.Replace(path)) }
