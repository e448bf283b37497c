// Package kinds lists the agent CLIs that MAM knows.
package kinds

import (
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agy"
	"multi-agent-mux/core/internal/agent/claude"
	"multi-agent-mux/core/internal/agent/codex"
	"multi-agent-mux/core/internal/agent/custom"
	"multi-agent-mux/core/internal/agent/grok"
	"multi-agent-mux/core/internal/agent/hermes"
	"multi-agent-mux/core/internal/agent/opencode"
)

// All lists the kinds, in the order in which a new team prefers them.
func All() []agent.Kind {
	return []agent.Kind{
		claude.Kind{},
		codex.Kind{},
		opencode.Kind{},
		grok.Kind{},
		hermes.Kind{},
		agy.Kind{},
		custom.Kind{},
	}
}

// Names lists the values of --agent.
func Names() []string {
	var names []string
	for _, kind := range All() {
		names = append(names, kind.Traits().Name)
	}
	return names
}

// Executables lists the programs of the kinds that have one.
func Executables() (names []string) {
	for _, kind := range All() {
		if name := kind.Traits().Executable; name != "" {
			names = append(names, name)
		}
	}
	return names
}

// OnPath lists the CLIs that are installed.
func OnPath() (found []agent.Traits) {
	for _, kind := range All() {
		if traits := kind.Traits(); traits.OnPath() {
			found = append(found, traits)
		}
	}
	return found
}

// Named finds a kind by its name, an alias, or "<name>-agent".
func Named(name string) (agent.Kind, error) {
	spelled := strings.ToLower(name)
	for _, kind := range All() {
		traits := kind.Traits()
		if strings.TrimSuffix(spelled, "-agent") == traits.Name || slices.Contains(traits.Aliases, spelled) {
			return kind, nil
		}
	}
	return nil, fmt.Errorf("unknown agent %q; choose one of %s", name, strings.Join(Names(), ", "))
}
