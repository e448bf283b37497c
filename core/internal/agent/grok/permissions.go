package grok

import (
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

// noSubagents is for an agent that asks: grok would ask before each sub-agent, and no rule can allow one.
const noSubagents = "--no-subagents"

// permissions are rules, because the terminal interface asks just the same in the modes dontAsk and acceptEdits.
func permissions(launch agent.Launch) []string {
	var rules []string
	for _, command := range launch.AllowedCommands() {
		rules = append(rules, "--allow=Bash("+literal(command)+")", "--allow=Bash("+literal(command)+" *)")
	}
	switch level := launch.Settings.Permissions; {
	case launch.GivenFlag("--permission-mode", "--always-approve", "--yolo") != "":
		return append(rules, jobRules(launch)...)
	case level == registry.Full:
		return []string{"--always-approve"}
	case level == registry.ReadOnly && len(rules) == 0:
		rules = []string{"--deny=Edit", "--deny=Bash"}
	case level == registry.ReadOnly: // denying the shell would beat the commands that are allowed
		rules = append(rules, "--deny=Edit")
	default:
		rules = append(append(rules, jobRules(launch)...), "--allow=Edit(./**)")
		for _, folder := range append(launch.WritableFolders(), launch.JobsDir) {
			rules = append(rules, "--allow=Edit("+literal(folder)+"/**)")
		}
	}
	if launch.GivenFlag(noSubagents) == "" {
		rules = append(rules, noSubagents)
	}
	return append(rules, "--permission-mode=default")
}

// jobRules keep `mam job` from raising a prompt. No rule can allow a program whose path is in quotes, unless env
// runs it. So the model is told to use env, and is refused at once where it does not.
func jobRules(launch agent.Launch) []string {
	rules := []string{"--allow=Bash(" + literal(launch.Mam) + " job *)"}
	if quoted := text.ShellCommand(launch.Mam); quoted != launch.Mam {
		rules = append(rules, "--deny=Bash("+literal(quoted)+" job *)")
		rules = append(rules, launch.DefaultFlag("Always put env before "+quoted+" when you run it.", "--rules")...)
	}
	return rules
}

// literal makes text a pattern for itself. A comma would start another rule, and cannot be escaped.
func literal(s string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", ",", "?").Replace(s)
}
