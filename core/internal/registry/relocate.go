package registry

import (
	"maps"
	"slices"

	"multi-agent-mux/core/internal/workspace"
)

// Displacement is something that has happened to the control root since an agent was launched. An agent that was
// running at the time has lost its hooks and its paths, and must be restarted.
type Displacement string

// The displacements.
const (
	RootMoved Displacement = "root_moved"
	StateLost Displacement = "state_lost"
)

// relocate makes a registry that was written in another folder fit this one. It is part of every read, so that no
// command, however it begins, can reach the original's agents from a copy.
func (r *Registry) relocate(root workspace.Root) {
	if r.Origin = root.OriginOf(r.Place); r.Origin == nil {
		return
	}
	if !r.Origin.Moved {
		r.Sessions = nil
	}
	for i := range r.Sessions {
		row := &r.Sessions[i]
		row.Pane.Cwd = workspace.Rebase(row.Pane.Cwd, r.Origin.Dir, root.Dir)
		row.Settings = row.Settings.rebased(r.Origin.Dir, root.Dir)
		if row.Status != Terminated {
			row.Displaced = RootMoved
		}
	}
}

// rebased returns the settings with their paths moved. It changes no list in place, since copies of a row share them.
func (s Settings) rebased(from, to string) Settings {
	s.Command = workspace.Rebase(s.Command, from, to)
	s.Writable, s.Args, s.Home = slices.Clone(s.Writable), slices.Clone(s.Args), maps.Clone(s.Home)
	for _, paths := range [][]string{s.Writable, s.Args} {
		for i, path := range paths {
			paths[i] = workspace.Rebase(path, from, to)
		}
	}
	for name, path := range s.Home {
		s.Home[name] = workspace.Rebase(path, from, to)
	}
	return s
}
