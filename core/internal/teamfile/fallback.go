package teamfile

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/loop"
)

// Fallbacks says who stands in for each member, by name. It is nil if the file names no stand-in.
func (f File) Fallbacks() (fallbacks map[string]loop.Fallback) {
	for _, m := range f.Agents {
		if m.Fallback.Kind == "" {
			continue
		}
		if fallbacks == nil {
			fallbacks = map[string]loop.Fallback{}
		}
		fallbacks[m.Name] = m.Fallback
	}
	return fallbacks
}

func (r *reader) fallback(into *loop.Fallback) read {
	return func(key string, node *yaml.Node) {
		r.mapping(key, node, []field{
			{"kind", r.kind(&into.Kind)}, {"model", r.text(&into.Model)}, {"command", r.text(&into.Command)},
		})
	}
}

// checkFallback refuses now what would otherwise fail only at a usage limit, in the middle of the night.
func (r *reader) checkFallback(m Member, key *yaml.Node) {
	if key == nil {
		return
	}
	kind, err := kinds.Named(m.Fallback.Kind)
	switch {
	case err != nil:
		r.refuse(key, "this fallback has no kind; add `kind:` with one of %s", strings.Join(kinds.Names(), ", "))
	case kind.Executable == "" && m.Fallback.Command == "" && kind.Name != m.Kind:
		r.refuse(key, "a %s fallback needs `command:`, the command line that starts it", kind.Name)
	default:
		if err := kind.CheckNetwork(m.Network, m.Permissions); err != nil {
			r.refuse(key, "%v", err)
		}
	}
}
