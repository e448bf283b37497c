package app

import (
	"context"

	"multi-agent-mux/core/internal/workspace"
)

// The shell wrappers hold locks of their own, but macOS has no flock(1). So a wrapper opens the lock's file, has the
// descriptor locked by one of these functions, and keeps it.

// AdmitWrapper takes update admission on a wrapper's descriptor.
func AdmitWrapper(ctx context.Context, root workspace.Root, fd int) error {
	return root.AdmitDescriptor(ctx, fd)
}

// LockLoopForWrapper takes the loop lock on a descriptor of the wrapper with this pid.
func LockLoopForWrapper(ctx context.Context, root workspace.Root, fd int, holder string, pid int) error {
	admission, err := root.Admit(ctx)
	if err != nil {
		return err
	}
	defer admission.Release()
	_, err = root.LoopLock().TakeDescriptor(ctx, fd, holder, pid)
	return err
}
