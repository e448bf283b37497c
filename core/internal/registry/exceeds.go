package registry

import "slices"

// Exceeds reports whether an agent with these settings may do anything that limit does not allow. Any argument counts,
// because it may be one that switches the CLI's checks off.
func (s Settings) Exceeds(limit Settings) bool {
	if limit.Permissions == Full {
		return false
	}
	return slices.Index(Levels, s.Permissions) > slices.Index(Levels, limit.Permissions) ||
		hasMore(s.Allow, limit.Allow) || hasMore(s.Writable, limit.Writable) || hasMore(s.Args, limit.Args) ||
		!limit.Network.Open() && hasMore(s.Network, limit.Network)
}

func hasMore(granted, limit []string) bool {
	return slices.ContainsFunc(granted, func(item string) bool { return !slices.Contains(limit, item) })
}
