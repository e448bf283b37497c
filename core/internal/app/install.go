package app

import (
	"context"
	"errors"
	"fmt"
	"os"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/version"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/workspace"
	"multi-agent-mux/skills"
)

// InstallRequest says how to install this mam.
type InstallRequest struct {
	// SourceFile, if set, describes where this release came from.
	SourceFile string
	// Restart stops the running agents first, and resumes them afterwards.
	Restart bool
	// recorded refuses unless this mam is the release that the manifest records, and keeps the manifest as it is.
	recorded bool
	// Installed hears of the new files before the agents are resumed, which may take a while. With inUse,
	// the user needs no first steps.
	Installed func(result install.Result, inUse bool) error
}

// Install puts this mam and its skills into a repository.
func Install(ctx context.Context, root workspace.Root, user User, request InstallRequest) error {
	release, err := thisRelease(request.SourceFile)
	if err != nil {
		return err
	}
	before, _ := install.ReadManifest(root.Dir) // The install reports one that cannot be read.
	source := release.Source
	if request.recorded || os.Getenv(fromManifestVariable) != "" {
		_ = os.Unsetenv(fromManifestVariable) // The agents that are resumed must not inherit it.
		if !before.Records(release) {
			return fmt.Errorf("the source no longer has the build of MAM %s that the manifest records; "+
				"choose a release with --to or --from", before.Release)
		}
		release.Source = install.Source{} // The manifest stays as it was committed.
	}
	var result install.Result
	var stopped []string
	err = underUpdateAdmission(ctx, root, func() (err error) {
		result, err = install.Install(ctx, root.Dir, release, func() (err error) {
			if root.HasOwnBinary() || workspace.HasUserBinary() {
				stopped, err = stopAgentsForUpdate(ctx, root, user, request.Restart)
			}
			return err
		})
		return err
	})
	if err == nil {
		rememberInstall(root, release, source, before)
		err = request.Installed(result, len(stopped) > 0)
	}
	return errors.Join(err, resumeAfterUpdate(ctx, root, stopped))
}

// resumeAfterUpdate also brings the agents back after a failure or a signal, which leave the old version in place.
func resumeAfterUpdate(ctx context.Context, root workspace.Root, stopped []string) (err error) {
	for _, name := range stopped {
		err = errors.Join(err, runInstalled(context.WithoutCancel(ctx), root, "resume", "--session", name))
	}
	return err
}

// RecoverInstall waits for an install that is under way, or undoes one that was killed.
func RecoverInstall(ctx context.Context, root workspace.Root) error {
	return install.Recover(ctx, root.Dir)
}

// thisRelease takes its source from a file that fetch.sh wrote, if there is one.
func thisRelease(sourceFile string) (release install.Release, err error) {
	release = install.Release{Version: version.Number, Commit: version.Commit, Skills: skills.Files}
	switch release.Executable, err = os.Executable(); {
	case err != nil:
	case sourceFile != "":
		release.Source, err = install.ReadSource(sourceFile)
	case workspace.RunsUserBinary():
		record, _ := userHome().Record() // Without it, an update only needs --from.
		release.Source = record.Source
	}
	return release, err
}

// stopAgentsForUpdate returns the agents that it stopped, also with an error.
func stopAgentsForUpdate(ctx context.Context, root workspace.Root, user User, restart bool) ([]string, error) {
	running, err := checkIdle(ctx, root, user, restart)
	if err != nil {
		return nil, err
	}
	var stopped []string
	for _, row := range running {
		// A stop that has begun is finished, so that a signal leaves the agent resumable.
		err := runInstalled(context.WithoutCancel(ctx), root, "stop", "--session", row.Name, "--reason", "update")
		if err != nil {
			return stopped, err
		}
		stopped = append(stopped, row.Name)
		if ctx.Err() != nil {
			return stopped, context.Cause(ctx)
		}
	}
	return stopped, nil
}

// underUpdateAdmission runs work while nothing else can start. If it fails where MAM was never used, no trace is left.
func underUpdateAdmission(ctx context.Context, root workspace.Root, work func() error) error {
	info, err := os.Lstat(root.State())
	fresh := err != nil
	if !fresh && !info.IsDir() {
		return fault.Refused.Errorf("%s is not a plain folder; move it away", root.State())
	}
	if err := root.Prepare(); err != nil {
		return err
	}
	admission, err := root.AdmitUpdate(ctx)
	if err != nil {
		return err
	}
	defer admission.Release()
	if err = work(); err != nil && fresh {
		install.Tidy(root.Dir)
	}
	return err
}

// RootToInstallIn is the current folder. A user install works in any folder of a repository, so it means the root.
func RootToInstallIn() (workspace.Root, error) {
	if workspace.RunsUserBinary() {
		return workspace.FindOrBegin()
	}
	return workspace.At(".")
}

// CheckSkills refuses a root whose skills are of another release than this mam.
func CheckSkills(root workspace.Root) error {
	installed, err := install.ReadManifest(root.Dir)
	if err != nil {
		return err
	}
	self, err := thisRelease("")
	if err == nil && installed.Installed() && !installed.Records(self) {
		return fault.Refused.Errorf("the skills in %s are of another release than this mam; run `mam update`", root.Dir)
	}
	return err
}

// HasSkills reports whether MAM's skills are installed in the root.
func HasSkills(root workspace.Root) bool {
	installed, err := install.ReadManifest(root.Dir)
	return err != nil || installed.Installed()
}
