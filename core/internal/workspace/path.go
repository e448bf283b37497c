package workspace

import (
	"os"
	"os/exec"
	"path/filepath"

	"multi-agent-mux/core/internal/base/text"
)

// OwnBinary is where an install into this root puts mam.
func (r Root) OwnBinary() string { return r.State("bin", "mam") }

// HasOwnBinary reports whether this root runs a mam of its own, and not the user install's.
func (r Root) HasOwnBinary() bool {
	_, err := os.Stat(r.OwnBinary())
	return err == nil
}

// Binary is the path by which agents and hooks call mam: the installed one, which outlives an update, else this one.
func (r Root) Binary() (string, error) {
	if r.HasOwnBinary() {
		return r.OwnBinary(), nil
	}
	return os.Executable()
}

// PathLine is the shell line after which `mam` runs this root's binary. It is empty if that is so already.
func (r Root) PathLine() string {
	// The user install hands each command over to the root's own binary.
	if HasUserBinary() && (UserPathLine() == "" || !r.HasOwnBinary()) {
		return UserPathLine()
	}
	return pathLine(r.OwnBinary())
}

// UserPathLine is PathLine for the user install.
func UserPathLine() string { return pathLine(UserBinary()) }

func pathLine(binary string) string {
	if found, _ := exec.LookPath("mam"); sameFile(found, binary) {
		return ""
	}
	return "export PATH=" + text.ShellCommand(filepath.Dir(binary)) + `:"$PATH"`
}
