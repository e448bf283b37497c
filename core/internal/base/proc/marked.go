package proc

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Marked lists the processes that were started with this NAME=value. A process that shows no environment counts
// if it shares a session with one that was, because macOS hides the environment of programs such as zsh and sleep.
// The session's leader is not counted on such evidence: it may be the shell of a pane.
func Marked(entry string) []ID {
	var marked, hidden []ID
	sessions := map[int]bool{}
	for _, id := range All() {
		if shown := environment(id.PID); len(shown) == 0 {
			hidden = append(hidden, id)
		} else if slices.Contains(shown, entry) {
			marked, sessions[sessionOf(id.PID)] = append(marked, id), true
		}
	}
	for _, id := range hidden {
		if session := sessionOf(id.PID); session > 1 && session != id.PID && sessions[session] {
			marked = append(marked, id)
		}
	}
	return marked
}

// RunsMarkedCommand reports whether one of the descendants of pid was started with this NAME=value. One that shows no
// environment counts if it has a session of its own, as an agent's commands have and its helper programs have not.
func RunsMarkedCommand(pid int, descendants []ID, entry string) bool {
	return slices.ContainsFunc(descendants, func(below ID) bool {
		if shown := environment(below.PID); len(shown) > 0 {
			return slices.Contains(shown, entry)
		}
		session := sessionOf(below.PID)
		return session > 0 && session != sessionOf(pid)
	})
}

// sessionOf is not positive for a process that is gone.
func sessionOf(pid int) int {
	session, _ := unix.Getsid(pid)
	return session
}

// environmentIn reads macOS's kern.procargs2: the number of arguments, the program's path with some padding, the
// arguments, and the environment, which ends at an empty string. It is here so that its test runs on every system.
func environmentIn(procargs []byte) []string {
	if len(procargs) < 4 {
		return nil
	}
	arguments := int(binary.LittleEndian.Uint32(procargs))
	_, afterPath, _ := bytes.Cut(procargs[4:], []byte{0})
	words := strings.Split(string(bytes.TrimLeft(afterPath, "\x00")), "\x00")
	words = words[min(arguments, len(words)):]
	if end := slices.Index(words, ""); end >= 0 {
		return words[:end]
	}
	return words
}
