package changes

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

// lostVersion stands in a diff for the earlier content of a file, where there is no copy of it.
const lostVersion = "[MAM has no copy of the earlier version of this file.]\n"

// SaveDiff writes the patch from one snapshot to another into a file.
func (r *Repo) SaveDiff(ctx context.Context, from, to, path string) error {
	var usesLFS bool
	save := func(from, to string) (err error) {
		usesLFS, err = r.writePatch(ctx, from, to, path)
		return err
	}
	if err := r.withContents(ctx, from, to, save); err != nil || !usesLFS {
		return err
	}
	from, to, err := r.withLFSText(ctx, from, to)
	if err != nil {
		return err
	}
	return r.withContents(ctx, from, to, save)
}

func (r *Repo) writePatch(ctx context.Context, from, to, path string) (usesLFS bool, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, statefile.WriteError(path, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return false, statefile.WriteError(path, err)
	}
	// Given the file itself, git may report a full disk as an "unknown write failure".
	buffered := bufio.NewWriter(file)
	compared := r.compare(ctx, from, to, buffered, "--patch", "--find-renames")
	if err := cmp.Or(buffered.Flush(), file.Close()); err != nil {
		return false, statefile.WriteError(path, err)
	}
	if compared != nil {
		return false, compared
	}
	_, inLFS, err := filesWithoutText(path)
	return len(inLFS) > 0, err
}

// Summary lists the first changed files and the totals, in at most 22 short lines.
func (r *Repo) Summary(ctx context.Context, from, to string) (string, error) {
	var out strings.Builder
	err := r.withContents(ctx, from, to, func(from, to string) error {
		out.Reset()
		return r.compare(ctx, from, to, &out,
			"--stat=100", "--stat-graph-width=10", "--stat-count=20", "--find-renames")
	})
	return text.Printable(strings.TrimSuffix(out.String(), "\n")), err
}

// Files lists the paths that differ, from the top of the working tree.
func (r *Repo) Files(ctx context.Context, from, to string) ([]string, error) {
	edits, err := r.editsBetween(ctx, from, to)
	return pathsOf(edits), err
}

// editsBetween compares two snapshots file by file.
func (r *Repo) editsBetween(ctx context.Context, from, to string) ([]edit, error) {
	edits, err := r.storeGit().listEdits(ctx, from, to)
	if err != nil {
		r.removeSpoilt(ctx)
		// A lost snapshot comes back if the working tree is still the same.
		r.known.Clear()
		if _, err := r.takeSnapshot(ctx); err != nil {
			return nil, err
		}
		edits, err = r.storeGit().listEdits(ctx, from, to)
	}
	if err != nil {
		return nil, lostSnapshot(err)
	}
	return edits, nil
}

func lostSnapshot(cause error) error {
	return fmt.Errorf("cannot compare snapshots: %w; if they were deleted, start a new run", cause)
}

func (r *Repo) compare(ctx context.Context, from, to string, w io.Writer, options ...string) error {
	args := slices.Concat([]string{"diff-tree", "-r"}, options, []string{"--end-of-options", from, to, "--"})
	return r.storeGit().command(args...).Stream(ctx, w)
}

// withContents runs a comparison that reads the changed files. If it fails, those that the store lacks are fetched,
// and it runs once more. Looking for them first would slow every run, and they are seldom missing.
func (r *Repo) withContents(ctx context.Context, from, to string, comparison func(from, to string) error) error {
	if comparison(from, to) == nil {
		return nil
	}
	r.removeSpoilt(ctx)
	edits, err := r.editsBetween(ctx, from, to)
	if err != nil {
		return err
	}
	lost, err := r.fetchBlobs(ctx, edits)
	if err != nil {
		return err
	}
	standIns := map[string]version{}
	var standIn string
	for _, e := range edits {
		if lost[e.After.ID] {
			return fmt.Errorf("cannot read the new version of %q: it has changed again, or this is a partial clone "+
				"whose remote is out of reach; try again", e.Path)
		}
		if !lost[e.Before.ID] {
			continue
		}
		if standIn == "" {
			if standIn, err = r.storeGit().writeBlob(ctx, lostVersion); err != nil {
				return err
			}
		}
		standIns[e.Path] = version{e.Before.Mode, standIn}
	}
	if from, err = r.withVersions(ctx, from, standIns); err != nil {
		return err
	}
	return comparison(from, to)
}
