package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

// RemoveRequest says how much to remove.
type RemoveRequest struct {
	// PurgeState also deletes the state and the reports. The user is asked first, unless Confirmed.
	PurgeState, Confirmed bool
}

// Remove takes MAM out of a repository.
func Remove(ctx context.Context, root workspace.Root, user User, request RemoveRequest) (install.Result, error) {
	var result install.Result
	installed, err := install.ReadManifest(root.Dir)
	if err != nil {
		return result, err
	}
	if _, err := os.Stat(root.State()); err != nil && !installed.Installed() && !request.PurgeState {
		return result, fmt.Errorf("MAM is not installed in %s; name the repository that has it", root.Dir)
	}
	if request.PurgeState && !request.Confirmed {
		question := fmt.Sprintf("Delete the team's registry, its jobs and all reports in %s?", root.Dir)
		if err := user.Confirm(ctx, question, "--yes"); err != nil {
			return result, err
		}
	}
	err = underUpdateAdmission(ctx, root, func() (err error) {
		if err := checkUnused(ctx, root, user); err != nil {
			return err
		}
		if result, err = install.Remove(ctx, root.Dir, request.PurgeState); err != nil {
			return err
		}
		if request.PurgeState {
			return forgetRoot(root, true)
		}
		if !slices.Contains(result.Kept, root.State()) {
			err = root.Forget()
		}
		return errors.Join(err, os.RemoveAll(chosenSourceFile(root)))
	})
	return result, err
}

// forgetRoot deletes all that the user's own state holds about a root. With purge, the progress of its queues goes too.
func forgetRoot(root workspace.Root, purge bool) (err error) {
	if purge {
		err = os.RemoveAll(root.Queues())
	}
	return errors.Join(err, teamfile.Forget(root), registry.ForgetSpare(root), os.RemoveAll(chosenSourceFile(root)),
		root.Forget())
}
