package session

import (
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/mux/backends"
	"multi-agent-mux/core/internal/workspace"
)

const (
	// SessionVariable holds the agent's name in its pane.
	SessionVariable = "MAM_SESSION"
	// instanceVariable marks every process that an agent starts, so that a stop also finds detached ones.
	instanceVariable = "MAM_INSTANCE"
)

var (
	terminalVariables = []string{"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "LINES", "COLUMNS"}
	callerVariables   = []string{
		SessionVariable, instanceVariable, "MAM_CONVERSATION_ID", "MAM_BIN", "MAM_ENV_FILE", "WORKSPACE_ROOT", "PWD",
		workspace.RootVariable, workspace.LoopLockVariable, workspace.FreezeVariable,
	}
)

func variableName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// describesPane picks the variables that an agent takes from its own pane, not from the caller.
func describesPane(entry string) bool {
	name := variableName(entry)
	return slices.Contains(terminalVariables, name) ||
		slices.ContainsFunc(backends.All(), func(backend mux.Backend) bool { return backend.OwnsVariable(name) })
}

// portableEnv is the caller's environment without what describes the caller's own pane or agent.
func portableEnv() []string {
	dropped := slices.Clone(callerVariables)
	for _, kind := range kinds.All() {
		dropped = append(dropped, kind.NestingVariables...)
	}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return describesPane(entry) || slices.Contains(dropped, variableName(entry))
	})
}

func (t *Team) agentEnv(a Agent, binary string) []string {
	env := append(a.AtHome(portableEnv()), "PWD="+a.Pane.Cwd, "MAM_BIN="+binary, SessionVariable+"="+a.Name,
		instanceVariable+"="+a.Instance.Instance, workspace.RootVariable+"="+t.Root.Dir)
	env = overlay(env, []string{changes.AgentVariable})
	if file := os.Getenv("MAM_ENV_FILE"); file != "" {
		env = append(env, "MAM_ENV_FILE="+file)
	}
	return env
}

// overlay returns env with the entries of top in place of their namesakes.
func overlay(env, top []string) []string {
	return append(slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return slices.ContainsFunc(top, func(other string) bool { return variableName(other) == variableName(entry) })
	}), top...)
}

// currentHome is where the CLI would keep its files if it started now.
func currentHome(kind agent.Kind) map[string]string {
	home := map[string]string{"HOME": os.Getenv("HOME")}
	for _, name := range kind.HomeVariables {
		home[name] = os.Getenv(name)
	}
	return home
}
