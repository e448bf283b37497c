package changes

import (
	"context"
	"fmt"
	"path/filepath"
)

// Snapshot returns the ID of the working tree as it is now. Seeing that it is as before takes one git process.
func (r *Repo) Snapshot(ctx context.Context) (string, error) {
	made, err := r.snapshot(ctx, r.checkout, r.exclude)
	if err != nil {
		return "", fmt.Errorf("cannot take a snapshot of %s: %w", r.top, err)
	}
	return made.tree, nil
}

func (r *Repo) snapshot(ctx context.Context, of checkout, exclude []string) (built, error) {
	d, err := r.store.newDraft(of)
	if err != nil {
		return built{}, err
	}
	defer d.discard()
	if err := d.copyIndex(); err != nil {
		return built{}, err
	}
	found, err := d.survey(ctx, exclude)
	if err != nil {
		return built{}, err
	}
	grafts, err := r.snapshotNested(ctx, of, found.nested, exclude)
	if err != nil {
		return built{}, err
	}
	fingerprint := found.fingerprint(of.top, grafts)
	if known, ok := r.known.Load(fingerprint); ok {
		return known.(built), nil
	}
	if err := d.git.feed(ctx, found.dirty, "\x00", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return built{}, err
	}
	made, err := r.finish(ctx, d, grafts)
	if err == nil && fingerprint == found.fingerprint(of.top, grafts) { // else git may have read other content
		r.known.Store(fingerprint, made)
	}
	return made, err
}

func (r *Repo) snapshotNested(ctx context.Context, outer checkout, paths, exclude []string) ([]graft, error) {
	var grafts []graft
	for _, path := range paths {
		inner, err := locateNested(ctx, outer, path)
		if err != nil {
			return nil, err
		}
		made, err := r.snapshot(ctx, inner, patternsBelow(path, exclude))
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", path, err)
		}
		grafts = append(grafts, graft{path, made})
	}
	return grafts, nil
}

func locateNested(ctx context.Context, outer checkout, path string) (checkout, error) {
	dir := filepath.Join(outer.top, path)
	inner, err := locate(ctx, dir)
	if err == nil && (inner.top != dir || inner.hashName != outer.hashName) {
		err = fmt.Errorf("the repository in %s is damaged, or uses another hash function; repair, move or ignore it", dir)
	}
	return inner, err
}

// finish writes a draft's tree, and makes the outermost one last.
func (r *Repo) finish(ctx context.Context, d *draft, grafts []graft) (built, error) {
	made, err := d.write(ctx, grafts)
	if err != nil || d.top != r.top {
		return made, err
	}
	return made, r.store.keep(ctx, r.store.gitFor(r.checkout, made.borrowed...), made.tree)
}
