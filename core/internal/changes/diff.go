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

// Diff streams the patch from one snapshot to another.
func (r *Repo) Diff(ctx context.Context, from, to string, w io.Writer) error {
	return r.compare(ctx, from, to, w, "--patch", "--find-renames")
}

// SaveDiff writes the patch to a file.
func (r *Repo) SaveDiff(ctx context.Context, from, to, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return statefile.WriteError(path, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return statefile.WriteError(path, err)
	}
	// Given the file itself, git may report a full disk as an "unknown write failure".
	buffered := bufio.NewWriter(file)
	compared := r.Diff(ctx, from, to, buffered)
	if err := cmp.Or(buffered.Flush(), file.Close()); err != nil {
		return statefile.WriteError(path, err)
	}
	return compared
}

// Summary lists the first changed files and the totals, in at most 22 short lines.
func (r *Repo) Summary(ctx context.Context, from, to string) (string, error) {
	var out strings.Builder
	err := r.compare(ctx, from, to, &out, "--stat=100", "--stat-graph-width=10", "--stat-count=20", "--find-renames")
	return text.Printable(strings.TrimSuffix(out.String(), "\n")), err
}

// Files lists the paths that differ, from the top of the working tree.
func (r *Repo) Files(ctx context.Context, from, to string) ([]string, error) {
	var out strings.Builder
	err := r.compare(ctx, from, to, &out, "--name-only", "-z")
	return records(out.String()), err
}

// compare runs in the private repository, out of reach of every setting and .gitattributes file that could
// restyle a diff, hand it to another program, or pass text off as binary.
func (r *Repo) compare(ctx context.Context, from, to string, w io.Writer, options ...string) error {
	g := gitIn(string(r.store)).withObjects(r.store.path("objects"), r.objects).withEnv("GIT_DIR=.",
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_ATTR_NOSYSTEM=1")
	g.settings = []string{"core.attributesFile=" + os.DevNull, "core.quotePath=false"}
	args := slices.Concat([]string{"diff-tree", "-r"}, options, []string{"--end-of-options", from, to, "--"})
	if err := g.command(args...).Stream(ctx, w); err != nil {
		return fmt.Errorf("cannot compare snapshots: %w; if they were deleted, start again from the current tree with --fresh", err)
	}
	return nil
}
