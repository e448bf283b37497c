package grok

import (
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

// allowRules keep the allowed commands from raising a prompt, where the user has chosen a mode that asks.
func allowRules(launch agent.Launch) (rules []string) {
	for _, command := range launch.AllowedCommands() {
		rules = append(rules, "--allow=Bash("+literal(command)+")", "--allow=Bash("+literal(command)+" *)")
	}
	return append(rules, jobRules(launch)...)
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
