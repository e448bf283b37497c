package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/workspace"
	"multi-agent-mux/skills"
)

// Latest, as the version to update to, ends a pin.
const Latest = "latest"

// UpdateRequest says where to take a release from, and how to install it.
type UpdateRequest struct {
	// From is a checkout, a package or a git URL. Empty means the recorded source.
	From string
	// To is a tag, a branch, a commit or a version number, to which later updates keep.
	To string
	// Restart and JSON are passed on to the new mam, which prints the result.
	Restart, JSON bool
}

// pin is what the update keeps to. A pin belongs to its source, so naming another source ends it.
func (r UpdateRequest) pin(recorded string) string {
	switch {
	case r.To == Latest:
		return ""
	case r.To != "" || r.From != "":
		return r.To
	}
	return recorded
}

// Update updates the install that a repository runs on. Where this very mam is the one to install, local says how.
func Update(ctx context.Context, root workspace.Root, user User, request UpdateRequest, local InstallRequest) error {
	switch forUser := workspace.RunsUserBinary(); {
	case forUser && !HasSkills(root):
		return UpdateForUser(ctx, user, request)
	case forUser && request.From+request.To == "" && CheckSkills(root) == nil:
		// A clone lacks its binary, and this is the one that it records, so there is nothing to fetch.
		local.recorded = true
		return Install(ctx, root, user, local)
	}
	return updateRoot(ctx, root, user, request)
}

// updateRoot fetches the new mam and has it install itself, since only it knows what it needs. Where the binary is not
// the one that the manifest records, as in a clone or after a revert, it fetches that one and not the newest.
func updateRoot(ctx context.Context, root workspace.Root, user User, request UpdateRequest) error {
	scratch, err := os.MkdirTemp("", "mam-fetch.")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	restores := false
	err = underUpdateAdmission(ctx, root, func() error {
		if err := install.Recover(ctx, root.Dir); err != nil {
			return err
		}
		// The new mam checks again. This check spares the wait for a download or a build.
		if _, err := checkIdle(ctx, root, user, request.Restart); err != nil {
			return err
		}
		installed, err := install.ReadManifest(root.Dir)
		if err != nil {
			return err
		}
		sources := []string{request.From}
		if request.From == "" {
			if sources, err = agreeOnSources(ctx, root, user, installed); err != nil {
				return err
			}
		}
		if restores = request.From+request.To == "" && lacksRecordedBinary(root, installed); restores {
			user.Notef("Getting MAM %s, which the manifest records.", installed.Release)
			return fetchRecorded(ctx, sources, installed, scratch)
		}
		return fetchUpdate(ctx, user, sources[0], request, installed.Pin, scratch)
	})
	if err != nil {
		return err
	}
	if restores {
		_ = os.Setenv(fromManifestVariable, "1")
	}
	return installFetched(ctx, scratch, request, root.Dir)
}

// lacksRecordedBinary can judge a binary that is there only if this process is that binary.
func lacksRecordedBinary(root workspace.Root, installed install.Manifest) bool {
	self, err := thisRelease("")
	if err != nil || !installed.Installed() {
		return false
	}
	return !root.HasOwnBinary() || self.Executable == root.OwnBinary() && !installed.Records(self)
}

// fetchRecorded tries each source, because the user's checkout may lack the commit that a teammate has installed.
func fetchRecorded(ctx context.Context, sources []string, installed install.Manifest, into string) (err error) {
	for _, source := range sources {
		err = fetch(ctx, install.Source{Location: source, Commit: installed.Commit}, installed.Release, into)
		if err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}

func fetchUpdate(ctx context.Context, user User, source string, request UpdateRequest, pinned, into string) error {
	pin := request.pin(pinned)
	if pin != "" {
		user.Notef("MAM is pinned to %s; `mam update --to %s` ends that.", pin, Latest)
	}
	return fetch(ctx, install.Source{Location: source, Pin: pin}, "", into)
}

func fetch(ctx context.Context, from install.Source, release, into string) error {
	argv, err := install.FetchCommand(skills.Files, from, release, into)
	if err != nil {
		return err
	}
	cmd := foreground(ctx, argv...)
	cmd.Cancel = func() error {
		proc.Signal(proc.Descendants(cmd.Process.Pid), syscall.SIGKILL)
		return cmd.Process.Kill()
	}
	return runChild(cmd)
}

// installFetched has the mam in scratch install itself. The target is a repository's folder, or --user.
func installFetched(ctx context.Context, scratch string, request UpdateRequest, target string) error {
	cmd := foreground(ctx, filepath.Join(scratch, "mam"), "install", "--source-file", filepath.Join(scratch, "source"),
		fmt.Sprintf("--restart=%t", request.Restart), fmt.Sprintf("--json=%t", request.JSON), target)
	cmd.Stdout = os.Stdout
	return runChild(cmd)
}

// UpdateForUser is Update for the user install.
func UpdateForUser(ctx context.Context, user User, request UpdateRequest) error {
	record, err := userHome().Record()
	if err != nil {
		return err
	}
	source := request.From
	if source == "" {
		if source = record.Available(); source == "" {
			return errors.New("no source is recorded for a user install; give a package or a git URL with --from")
		}
	}
	// The new mam checks again. This check spares the wait for a download or a build.
	roots := rootsOfUserInstall()
	err = underUpdateAdmissions(ctx, roots, func() error { return checkAllIdle(ctx, roots, user, request.Restart) })
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "mam-fetch.")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := fetchUpdate(ctx, user, source, request, record.Pin, scratch); err != nil {
		return err
	}
	return installFetched(ctx, scratch, request, "--user")
}
