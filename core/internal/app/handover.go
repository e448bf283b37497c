package app

import (
	"os"
	"strings"
	"syscall"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/workspace"
)

// A root's state is worked on by one binary: the root's own if it has one, and otherwise the user install.

// HandOver replaces this process with the root's binary, where this one belongs to the other kind of install.
func HandOver(root workspace.Root, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary := root.OwnBinary()
	switch own := root.HasOwnBinary(); {
	case own && workspace.RunsUserBinary():
		// A clone or a pull can bring a file to that path, and typing `mam` must not run a stranger's program.
		stamp := install.BinaryStamp(binary)
		if !installedByUser(root, stamp) && stamp != install.BinaryStamp(self) {
			return fault.Refused.Errorf("%s has a mam of its own, and there is no record that you installed it; "+
				"run %s if you trust it, or replace it with `%s`",
				root.Dir, text.ShellCommand(binary), text.ShellCommand("mam", "install", root.Dir))
		}
	case !own && strings.HasSuffix(self, workspace.Root{Dir: "/"}.OwnBinary()) && workspace.HasUserBinary():
		binary = workspace.UserBinary()
	default:
		return nil
	}
	err = syscall.Exec(binary, append([]string{binary}, args...), os.Environ())
	return fault.Failed.Errorf("cannot run %s: %w; install it again with deploy/install.sh", binary, err)
}
