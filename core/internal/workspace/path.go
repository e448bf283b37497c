package workspace

import (
	"os"
	"os/exec"

	"multi-agent-mux/core/internal/base/text"
)

// PathLine is the shell line after which `mam` is this root's. It is empty if that is so already.
func (r Root) PathLine() string {
	path, _ := exec.LookPath("mam")
	found, _ := os.Stat(path)
	if installed, _ := os.Stat(r.State("bin", "mam")); os.SameFile(found, installed) {
		return ""
	}
	return "export PATH=" + text.ShellCommand(r.State("bin")) + `:"$PATH"`
}
