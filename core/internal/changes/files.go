package changes

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The modes that git gives the entries of a tree.
const (
	folderMode    = "040000"
	submoduleMode = "160000"
	absentMode    = "000000"
	fileMode      = "100644"
)

// version is what a tree holds at one path. The zero version stands for no file.
type version struct {
	Mode string `json:"mode"`
	ID   string `json:"id"`
}

func newVersion(mode, id string) version {
	if mode == absentMode {
		return version{}
	}
	return version{mode, id}
}

func (v version) exists() bool { return v != version{} }

// isFile is false for a link, a submodule and a folder.
func (v version) isFile() bool { return strings.HasPrefix(v.Mode, "100") }

func (v version) isBlob() bool { return v.exists() && v.Mode != folderMode && v.Mode != submoduleMode }

// edit is how one file differs between two trees.
type edit struct {
	Path   string  `json:"path"`
	Before version `json:"before,omitzero"`
	After  version `json:"after,omitzero"`
	// Dormant marks a recorded edit that has left the tree, and that a stash or a commit may bring back. Only its very
	// lines are looked for, because similar ones are most likely the version that was approved in its place.
	Dormant bool `json:"dormant,omitempty"`
	// Unclear marks a recorded edit that may just as well be the user's own commit.
	Unclear bool `json:"unclear,omitempty"`
}

// pathsOf returns the paths of edits, sorted, and each once.
func pathsOf(edits []edit) []string {
	paths := make([]string, len(edits))
	for i, e := range edits {
		paths[i] = e.Path
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// listEdits compares two trees or commits file by file. It reads no file's content.
func (g git) listEdits(ctx context.Context, from, to string, options ...string) ([]edit, error) {
	args := slices.Concat([]string{"diff-tree", "-r", "-z"}, options, []string{"--end-of-options", from, to, "--"})
	out, err := g.command(args...).Output(ctx)
	if err != nil {
		return nil, err
	}
	var edits []edit
	for pair := range slices.Chunk(splitAtNUL(out), 2) {
		fields := strings.Fields(strings.TrimPrefix(pair[0], ":")) // The two modes come first, then the two IDs.
		edits = append(edits, edit{
			Path: pair[1], Before: newVersion(fields[0], fields[2]), After: newVersion(fields[1], fields[3]),
		})
	}
	return edits, nil
}

// versionsIn returns what a tree holds at each of the paths.
func (r *Repo) versionsIn(ctx context.Context, tree string, paths []string) (map[string]version, error) {
	if len(paths) == 0 {
		return map[string]version{}, nil
	}
	files, err := r.listTree(ctx, tree)
	return files.versionsAt(paths), err
}

// treeListing is what `git ls-tree` prints of all the files in a tree.
type treeListing string

func (r *Repo) listTree(ctx context.Context, tree string) (treeListing, error) {
	out, err := r.storeGit().command("ls-tree", "-r", "-z", "--end-of-options", tree).Output(ctx)
	return treeListing(out), err
}

func (l treeListing) versionsAt(paths []string) map[string]version {
	versions := map[string]version{}
	for _, path := range paths {
		versions[path] = version{}
	}
	for _, line := range splitAtNUL(string(l)) {
		description, path, _ := strings.Cut(line, "\t")
		if _, wanted := versions[path]; wanted {
			fields := strings.Fields(description) // These are the mode, the type and the ID.
			versions[path] = version{fields[0], fields[2]}
		}
	}
	return versions
}

// withVersions writes the tree that differs from tree in holding these versions.
func (r *Repo) withVersions(ctx context.Context, tree string, versions map[string]version) (string, error) {
	if len(versions) == 0 {
		return tree, nil
	}
	folder, err := os.MkdirTemp(r.store.path("drafts"), "")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	g := r.storeGit().withEnv("GIT_INDEX_FILE=" + filepath.Join(folder, "index"))
	if _, err := g.run(ctx, "read-tree", "--end-of-options", tree); err != nil {
		return "", err
	}
	var instructions []string
	for path, v := range versions {
		if v.exists() {
			instructions = append(instructions, entry{version: v, path: path}.addition())
		} else {
			instructions = append(instructions, entry{version: version{ID: r.emptyTree()}, path: path}.removal())
		}
	}
	slices.Sort(instructions) // Removals come first, so that a file can take the place of a folder.
	if err := g.amendIndex(ctx, instructions); err != nil {
		return "", err
	}
	return g.writeTree(ctx)
}
