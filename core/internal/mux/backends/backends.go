// Package backends lists the multiplexers.
package backends

import (
	"fmt"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/mux/herdr"
	"multi-agent-mux/core/internal/mux/tmux"
)

// All lists the multiplexers in order of preference.
func All() []mux.Backend {
	return []mux.Backend{herdr.Backend{}, tmux.Backend{}}
}

// Named returns a multiplexer, installed or not.
func Named(name string) (mux.Backend, error) {
	var names []string
	for _, backend := range All() {
		if strings.EqualFold(backend.Name(), strings.TrimSpace(name)) {
			return backend, nil
		}
		names = append(names, backend.Name())
	}
	return nil, fmt.Errorf("unknown multiplexer %q; use %s", name, strings.Join(names, " or "))
}

// Choose returns the multiplexer that the MAM_MUX setting names, or without one the first that is installed.
func Choose(setting string) (mux.Backend, error) {
	candidates := All()
	if strings.TrimSpace(setting) != "" {
		named, err := Named(setting)
		if err != nil {
			return nil, fault.Usage.Errorf("MAM_MUX: %w", err)
		}
		candidates = []mux.Backend{named}
	}
	var err error
	for _, backend := range candidates {
		if err = backend.Installed(); err == nil {
			return backend, nil
		}
	}
	// The error is that of the last multiplexer, which is the easiest to install.
	return nil, err
}
