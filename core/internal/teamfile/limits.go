package teamfile

import (
	"go.yaml.in/yaml/v3"

	"multi-agent-mux/core/internal/base/text"
)

// The limits on a file with its aliases written out, which can be far larger than the file itself.
const (
	maxValues = 10_000
	maxBytes  = text.MiB
)

// admit counts a value, and refuses the first one that is over a limit. After that, nothing more is read.
func (r *reader) admit(node *yaml.Node) bool {
	if r.isOverLimit() {
		return false
	}
	r.values, r.bytes = r.values+1, r.bytes+len(resolved(node).Value)
	if r.isOverLimit() {
		r.refuse(node,
			"with its aliases written out, the file is over the limit of %s keys and values or %s; shorten it",
			text.Thousands(maxValues), text.Size(maxBytes))
	}
	return !r.isOverLimit()
}

func (r *reader) isOverLimit() bool { return r.values > maxValues || r.bytes > maxBytes }
