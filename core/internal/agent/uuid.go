package agent

import (
	"fmt"

	"multi-agent-mux/core/internal/base/text"
)

var uuidPattern = text.Pattern(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// IsUUID reports whether id is a UUID in lower case.
func IsUUID(id string) bool { return uuidPattern().MatchString(id) }

// CheckUUID keeps anything but a UUID from becoming a path, a pattern or a flag.
func CheckUUID(id string) error {
	if !IsUUID(id) {
		return fmt.Errorf("%q is not a conversation ID", id)
	}
	return nil
}
