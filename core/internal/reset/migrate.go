package reset

import (
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// migrate completes the entries of agents whose rows had no instance when the spec was written. An earlier version
// gave such a row a random instance when it was resumed, so the row may be known only by its conversation.
func (s *spec) migrate(root workspace.Root, rows *registry.Registry) {
	for _, e := range s.Agents {
		if e.OldInstance != "" {
			continue
		}
		e.OldInstance = registry.OlderInstance(root, e.Name)
		if row := rows.Find(e.Name); row != nil && row.Instance != e.NewInstance && row.Owns(e.PreviousID) {
			e.OldInstance = row.Instance
		}
	}
}
