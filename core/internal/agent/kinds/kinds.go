// Package kinds lists the agent CLIs that MAM knows.
package kinds

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/acp"
	"multi-agent-mux/core/internal/agent/agy"
	"multi-agent-mux/core/internal/agent/claude"
	"multi-agent-mux/core/internal/agent/codex"
	"multi-agent-mux/core/internal/agent/custom"
	"multi-agent-mux/core/internal/agent/grok"
	"multi-agent-mux/core/internal/agent/hermes"
	"multi-agent-mux/core/internal/agent/opencode"
)

// All lists the kinds, in the order in which a new team prefers them.
func All() []agent.Kind { return all() }

var all = sync.OnceValue(func() []agent.Kind {
	native := []agent.Kind{claude.Kind(), codex.Kind(), opencode.Kind(), grok.Kind(), hermes.Kind(), agy.Kind()}
	return slices.Concat(native, acp.Kinds(), []agent.Kind{custom.Kind()})
})

// Names lists the values of --agent.
func Names() []string {
	var names []string
	for _, kind := range All() {
		names = append(names, kind.Name)
	}
	return names
}

// Executables lists the programs of the kinds that have one.
func Executables() (names []string) {
	for _, kind := range All() {
		if name := kind.Executable; name != "" {
			names = append(names, name)
		}
	}
	return names
}

// OnPath lists the CLIs that are installed.
func OnPath() (found []agent.Kind) {
	for _, kind := range All() {
		if kind.OnPath() {
			found = append(found, kind)
		}
	}
	return found
}

// Named finds a kind by its name, an alias, or "<name>-agent".
func Named(name string) (agent.Kind, error) {
	spelled := strings.ToLower(name)
	for _, kind := range All() {
		if strings.TrimSuffix(spelled, "-agent") == kind.Name || slices.Contains(kind.Aliases, spelled) {
			return kind, nil
		}
	}
	return agent.Kind{}, fmt.Errorf("unknown agent %q; choose one of %s", name, strings.Join(Names(), ", "))
}
