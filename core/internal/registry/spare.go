package registry

import (
	"os"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/workspace"
)

// A spare copy of the registry lies outside the repository. Without it, `git clean -xdf` would leave agents running
// that no command knows of.

func sparePath(root workspace.Root) string { return root.UserState("teams", ".yaml") }

// saveSpare begins with the first agent that is launched. It reports no error, because a command in a sandbox cannot
// write there, and the team works without the copy.
func (r *Registry) saveSpare(root workspace.Root, content []byte) {
	path := sparePath(root)
	_, missing := os.Stat(path)
	if missing != nil && !slices.ContainsFunc(r.Sessions, func(row Row) bool { return row.Pane.Inode != 0 }) {
		return
	}
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		// The copy is not flushed to disk, because no agent outlives a power cut.
		_ = os.WriteFile(path, content, 0o600)
	}
}

// loadSpare returns an empty registry if there is no usable copy.
func loadSpare(root workspace.Root) *Registry {
	if content, err := text.ReadFile(sparePath(root), sizeLimit); err == nil {
		if spare, err := parse(root, content); err == nil {
			return spare
		}
	}
	return &Registry{Version: version}
}

// survivors is the team of a root whose registry is gone: the agents that still run, and the protected conversations.
// Stopped agents are left out, because whoever deletes the state wants to start without them.
func survivors(root workspace.Root) *Registry {
	spare := loadSpare(root)
	spare.Sessions = slices.DeleteFunc(spare.Running(), func(row Row) bool { return !row.Process().Alive() })
	for i := range spare.Sessions {
		spare.Sessions[i].Displaced, spare.Recovered = StateLost, true
	}
	return spare
}

// WasUsedIn reports whether this user really ran one of these agents in another root. What a registry says of its own
// past proves nothing, since it may have come with a clone, but a stranger cannot guess an agent's instance.
func (r *Registry) WasUsedIn(other workspace.Root) bool {
	return slices.ContainsFunc(loadSpare(other).Sessions, r.hasInstanceOf)
}

func (r *Registry) hasInstanceOf(row Row) bool {
	own := r.Find(row.Name)
	return own != nil && own.Instance == row.Instance
}

// ForgetSpare deletes a root's spare copy.
func ForgetSpare(root workspace.Root) error { return os.RemoveAll(sparePath(root)) }
