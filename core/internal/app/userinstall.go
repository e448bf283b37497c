package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// A user install is one binary for every repository that has none of its own. So it is replaced or removed only
// while all of those are idle.

func userHome() install.Home {
	return install.Home{Binary: workspace.UserBinary(), State: workspace.UserStateFolder()}
}

// rootsOfUserInstall lists the roots whose state or agents depend on the user's binary.
func rootsOfUserInstall() []workspace.Root {
	return slices.DeleteFunc(usedRoots(), workspace.Root.HasOwnBinary)
}

// usedRoots lists the roots that still have state, or agents that run.
func usedRoots() []workspace.Root {
	return slices.DeleteFunc(workspace.Known(), func(root workspace.Root) bool {
		_, stateless := os.Stat(root.State())
		return !root.Exists() || stateless != nil && !hasRunningAgents(root)
	})
}

func hasRunningAgents(root workspace.Root) bool {
	rows, err := registry.Load(root)
	return err == nil && len(rows.Running()) > 0
}

// InstallForUser puts this mam on the user's PATH, with the completion files.
func InstallForUser(ctx context.Context, user User, request InstallRequest) error {
	release, err := thisRelease(request.SourceFile)
	if err != nil {
		return err
	}
	home, roots := userHome(), rootsOfUserInstall()
	if !workspace.HasUserBinary() {
		roots = nil
	}
	var result install.Result
	stopped := map[workspace.Root][]string{}
	err = underUpdateAdmissions(ctx, roots, func() (err error) {
		result, err = home.Install(ctx, release, completionFiles(), func() error {
			// No team is stopped before it is known that all of them may be.
			err := checkAllIdle(ctx, roots, user, request.Restart)
			for _, root := range roots {
				if err == nil {
					stopped[root], err = stopAgentsForUpdate(ctx, root, user, request.Restart)
				}
			}
			return err
		})
		return err
	})
	if err == nil {
		err = request.Installed(result, result.Previous != "")
	}
	for _, root := range roots {
		err = errors.Join(err, aboutRoot(root, resumeAfterUpdate(ctx, root, stopped[root])))
	}
	return err
}

// RemoveForUser removes the user install, and what the user's own state holds about the repositories that ran on it.
func RemoveForUser(ctx context.Context, user User, request RemoveRequest) (install.Result, error) {
	roots := rootsOfUserInstall()
	if request.PurgeState && !request.Confirmed && len(roots) > 0 {
		for _, root := range roots {
			user.Notef("%s", root.Dir)
		}
		question := "Delete the team's registry, its jobs and all reports in each of these repositories?"
		if err := user.Confirm(ctx, question, "--yes"); err != nil {
			return install.Result{}, err
		}
	}
	var left install.Result
	result, err := userHome().Remove(ctx, func() error {
		return underUpdateAdmissions(ctx, roots, func() (err error) {
			left, err = leaveRoots(ctx, roots, user, request.PurgeState)
			return err
		})
	})
	result.Kept, result.Yours = left.Kept, append(result.Yours, left.Yours...)
	return result, err
}

// leaveRoots returns what stays in the repositories.
func leaveRoots(ctx context.Context, roots []workspace.Root, user User, purge bool) (left install.Result, err error) {
	for _, root := range roots {
		if err := checkUnused(ctx, root, user); err != nil {
			return left, aboutRoot(root, err)
		}
	}
	for _, root := range roots {
		result, err := install.RemoveState(ctx, root.Dir, purge)
		if err != nil {
			return left, err
		}
		left.Kept, left.Yours = append(left.Kept, result.Kept...), append(left.Yours, result.Yours...)
	}
	for _, root := range workspace.Known() {
		// The agents of a repository that has moved can be found only through these records.
		if !root.HasOwnBinary() && !hasRunningAgents(root) {
			err = errors.Join(err, forgetRoot(root, purge))
		}
	}
	return left, err
}

func checkAllIdle(ctx context.Context, roots []workspace.Root, user User, restart bool) error {
	for _, root := range roots {
		if _, err := checkIdle(ctx, root, user, restart); err != nil {
			return aboutRoot(root, err)
		}
	}
	return nil
}

// underUpdateAdmissions runs work while nothing else can start in any of the roots.
func underUpdateAdmissions(ctx context.Context, roots []workspace.Root, work func() error) error {
	if len(roots) == 0 {
		return work()
	}
	return underUpdateAdmission(ctx, roots[0], func() error { return underUpdateAdmissions(ctx, roots[1:], work) })
}

// aboutRoot says which of several repositories an error is about.
func aboutRoot(root workspace.Root, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("in %s: %w", root.Dir, err)
}
