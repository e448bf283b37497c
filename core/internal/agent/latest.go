package agent

import (
	"os"

	"multi-agent-mux/core/internal/base/statefile"
)

// Latest returns what parse finds in the last line of a log that it finds anything in.
// It reads from the end, so its cost does not grow with the log.
func Latest[T any](path string, parse func(line []byte) (T, bool)) (latest T, found bool) {
	info, err := os.Stat(path)
	if err != nil {
		return latest, false
	}
	for window, from := int64(16<<10), info.Size(); !found && from > 0; window *= 8 {
		from = max(0, info.Size()-window)
		_, _ = statefile.Scan(path, from, func(line []byte, at int64) {
			if at == from && from > 0 { // the window starts in the middle of this line
				return
			}
			if value, ok := parse(line); ok {
				latest, found = value, true
			}
		})
	}
	return latest, found
}
