package verify

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/base/text"
)

const (
	// LogLimit is how much of a command's output its log keeps: the first half and the last half of this size.
	LogLimit = text.MiB
	half     = LogLimit / 2
	// lastLinesSize is how much of the output's end is searched for the cause of a failure.
	lastLinesSize = 4 << 10
	// wordEnds are where the output may be cut. Half a secret would not be masked.
	wordEnds = " \n"
)

// cutLog keeps the head and the tail of an output. The head is written line by line, so that a user can follow it.
type cutLog struct {
	file *os.File
	// room is how many more bytes of output belong to the head.
	room int
	// held is output that is not in the file yet: an unfinished line of the head, or else the tail.
	held    []byte
	last    []byte
	dropped int64
	err     error
}

func createLog(path string) (*cutLog, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return &cutLog{file: file, room: half}, err
}

// Write never fails, because the command would then die of a broken pipe and be blamed. Close reports the error.
func (l *cutLog) Write(output []byte) (int, error) {
	l.last = append(l.last, output[max(0, len(output)-lastLinesSize):]...)
	l.last = l.last[max(0, len(l.last)-lastLinesSize):]
	l.held = append(l.held, output...)
	if l.room > 0 {
		end := bytes.LastIndexByte(l.held, '\n') + 1
		if len(l.held) >= l.room {
			end = bytes.LastIndexAny(l.held[:l.room], wordEnds) + 1
			l.room = end
		}
		l.store(l.held[:end])
		l.held, l.room = l.held[end:], l.room-end
	}
	if len(l.held) > 2*half {
		l.dropOldest()
	}
	return len(output), nil
}

func (l *cutLog) dropOldest() {
	excess := max(0, len(l.held)-half)
	if excess > 0 {
		excess += max(0, bytes.IndexAny(l.held[excess-1:excess+lastLinesSize], wordEnds))
	}
	l.dropped += int64(excess)
	l.held = append(l.held[:0], l.held[excess:]...)
}

func (l *cutLog) store(output []byte) {
	_, err := l.file.WriteString(plain(output))
	l.err = cmp.Or(l.err, err)
}

func (l *cutLog) lastLines() string { return plain(l.last) }

func (l *cutLog) Close() error {
	if l.dropOldest(); l.dropped > 0 {
		l.store(fmt.Appendf(nil, "\n[… %s bytes of output are left out here …]\n", text.Thousands(l.dropped)))
	}
	l.store(l.held)
	return cmp.Or(l.err, l.file.Close())
}

// plain masks secrets, because summaries and reports quote the log.
// It strips each line on its own, so that an escape sequence that never ends cannot swallow the lines after it.
func plain(output []byte) string {
	lines := strings.Split(strings.ToValidUTF8(string(output), "?"), "\n")
	for i, line := range lines {
		// A progress bar redraws itself after a carriage return, which would join its states into one long line.
		line = strings.ReplaceAll(strings.TrimRight(line, "\r"), "\r", "\n")
		lines[i] = text.Printable(ansi.Strip(line))
	}
	return secret.Mask(strings.Join(lines, "\n"))
}
