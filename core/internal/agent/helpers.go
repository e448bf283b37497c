package agent

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// NewUUID returns a random UUID.
func NewUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// IsUUID reports whether id is a UUID in lower case.
func IsUUID(id string) bool { return uuid.MatchString(id) }

// Executable is the CLI's program, or what --command put in its place.
func (in Instance) Executable(traits Traits) string {
	return cmp.Or(in.Settings.Command, traits.Executable)
}

// AtHome returns env with the CLI's home as it was at launch.
func (in Instance) AtHome(env []string) []string {
	for name, value := range in.Settings.Home {
		env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
