package changes

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// followRenames records each edit once more under the name that its file has been given between two snapshots.
// The old name stays in the record, since a branch switch may bring it back.
func (r *Repo) followRenames(ctx context.Context, rec *record, from, to string) error {
	if err := r.listPending(ctx, rec); err != nil || len(rec.Edits) == 0 || from == to || r.IsLost(ctx, from) {
		return err
	}
	changed, err := r.editsBetween(ctx, from, to)
	if err != nil {
		return err
	}
	recorded := pathsOf(rec.Edits)
	isRecorded := func(path string) bool { _, found := slices.BinarySearch(recorded, path); return found }
	// Only the recorded files that are gone and the files that are new take part, which keeps the search short.
	gone, added := map[string]version{}, map[string]version{}
	for _, e := range changed {
		if !e.After.exists() && isRecorded(e.Path) {
			gone[e.Path] = e.Before
		} else if !e.Before.exists() {
			added[e.Path] = e.After
		}
	}
	renamed, err := r.findRenames(ctx, gone, added)
	for _, e := range slices.Clone(rec.Edits) {
		newPath := renamed[e.Path]
		// A file that an agent deleted, and that is back, is no copy of the one that the agent added in its place.
		if newPath == "" || !e.After.exists() || slices.ContainsFunc(rec.Edits, func(other edit) bool {
			return other.Path == newPath && (!other.After.exists() || other.After == e.After)
		}) {
			continue
		}
		e.Path = newPath
		rec.Edits = append(rec.Edits, e)
	}
	return err
}

// findRenames maps the paths of files that are gone to those of the added files that git takes for them.
func (r *Repo) findRenames(ctx context.Context, gone, added map[string]version) (map[string]string, error) {
	if len(gone) == 0 || len(added) == 0 {
		return nil, nil
	}
	var trees [2]string
	for i, files := range []map[string]version{gone, added} {
		var edits []edit
		for path, v := range files {
			edits = append(edits, edit{Path: path, After: v})
		}
		// git has to read the files to compare them, and the store has no copy of a large one.
		stored, err := r.storeGit().sizes(ctx, blobsOf(edits))
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(files, func(_ string, v version) bool { _, found := stored[v.ID]; return !found })
		if trees[i], err = r.withVersions(ctx, r.emptyTree(), files); err != nil {
			return nil, err
		}
	}
	var out strings.Builder
	err := r.compare(ctx, trees[0], trees[1], &out, "--find-renames", "--diff-filter=R", "--name-status", "-z")
	if err != nil {
		return nil, err
	}
	renamed := map[string]string{}
	for fields := range slices.Chunk(splitAtNUL(out.String()), 3) {
		renamed[fields[1]] = fields[2]
	}
	return renamed, nil
}
