package changes

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// maxTextFile is the size up to which a file is taken apart into lines. A larger one counts as a whole.
const maxTextFile = 2 << 20

func isText(content string) bool { return !strings.Contains(content, "\x00") }

// undoneTree is a tree with edits taken out of it.
type undoneTree struct {
	// versions holds the files that the undoing changed, as they are without the edits.
	versions map[string]version
	// mixed files hold an edit that somebody has changed since, and unclear files hold an Unclear edit.
	mixed, unclear []string
}

func (u undoneTree) files() []string { return slices.Sorted(maps.Keys(u.versions)) }

// undo takes edits out of a tree, the last one first, as far as the tree holds them.
func (r *Repo) undo(ctx context.Context, edits []edit, tree string) (undoneTree, error) {
	original, err := r.versionsIn(ctx, tree, pathsOf(edits))
	if err != nil {
		return undoneTree{}, err
	}
	texts, err := r.loadTexts(ctx, edits, original)
	if err != nil {
		return undoneTree{}, err
	}
	undone := undoneTree{versions: maps.Clone(original)}
	for _, e := range slices.Backward(edits) {
		now := undone.versions[e.Path]
		file, err := texts.undo(ctx, e, now)
		if err != nil {
			return undoneTree{}, err
		}
		if file.mixed {
			undone.mixed = append(undone.mixed, e.Path)
		}
		if e.Unclear && file.without != now {
			undone.unclear = append(undone.unclear, e.Path)
		}
		undone.versions[e.Path] = file.without
	}
	maps.DeleteFunc(undone.versions, func(path string, v version) bool { return v == original[path] })
	return undone, nil
}

// without returns the tree that undo describes.
func (r *Repo) without(ctx context.Context, edits []edit, tree string) (string, undoneTree, error) {
	undone, err := r.undo(ctx, edits, tree)
	if err == nil {
		tree, err = r.withVersions(ctx, tree, undone.versions)
	}
	return tree, undone, err
}

// absentFrom returns the edits, and the parts of edits, that these versions of their files do not hold.
// They are all dormant.
func (r *Repo) absentFrom(ctx context.Context, edits []edit, versions map[string]version) ([]edit, error) {
	texts, err := r.loadTexts(ctx, edits, versions)
	if err != nil {
		return nil, err
	}
	var absent []edit
	for _, e := range edits {
		e.Dormant, e.Unclear = true, false
		file, err := texts.undo(ctx, e, versions[e.Path])
		if err != nil {
			return nil, err
		}
		if e.Before = file.rest; e.Before != e.After {
			absent = append(absent, e)
		}
	}
	return absent, nil
}

// texts holds the content of the text files that an undoing has to take apart, by the ID of their blob.
type texts struct {
	repo     *Repo
	contents map[string]string
}

// loadTexts reads all versions of each file that exists and is not simply what its only edit left or found.
func (r *Repo) loadTexts(ctx context.Context, edits []edit, now map[string]version) (texts, error) {
	needed := map[string]bool{}
	for _, e := range edits {
		_, editedBefore := needed[e.Path]
		needed[e.Path] = editedBefore || now[e.Path].exists() && now[e.Path] != e.After && now[e.Path] != e.Before
	}
	var wanted []edit
	for _, e := range edits {
		if needed[e.Path] {
			wanted = append(wanted, e, edit{Path: e.Path, After: now[e.Path]})
		}
	}
	contents, foundAll, err := r.storeGit().readBlobs(ctx, blobsOf(wanted), maxTextFile)
	if !foundAll {
		if _, err := r.fetchBlobs(ctx, wanted); err != nil {
			return texts{}, err
		}
		contents, _, err = r.storeGit().readBlobs(ctx, blobsOf(wanted), maxTextFile)
	}
	maps.DeleteFunc(contents, func(_, content string) bool { return !isText(content) })
	return texts{r, contents}, err
}

func blobsOf(edits []edit) []string {
	var ids []string
	for _, e := range edits {
		for _, v := range []version{e.Before, e.After} {
			if v.isBlob() {
				ids = append(ids, v.ID)
			}
		}
	}
	return ids
}

// of returns the text of a version. No file counts as an empty one.
func (t texts) of(v version) (content string, isText bool) {
	content, found := t.contents[v.ID]
	return content, !v.exists() || found && v.isFile()
}

// undoneFile is undoneText for whole files.
type undoneFile struct {
	without, rest version
	mixed         bool
}

// undo takes one edit out of a version of its file.
func (t texts) undo(ctx context.Context, e edit, now version) (undoneFile, error) {
	switch {
	case now == e.After:
		return undoneFile{without: e.Before, rest: e.After}, nil
	case now == e.Before || !now.exists() || !e.After.exists():
		return undoneFile{without: now, rest: e.Before}, nil
	}
	before, beforeIsText := t.of(e.Before)
	after, afterIsText := t.of(e.After)
	current, nowIsText := t.of(now)
	switch {
	case beforeIsText && afterIsText && nowIsText:
		return t.store(ctx, e, now, undoLines(before, after, current, e.Dormant))
	case now.ID == e.After.ID:
		return undoneFile{without: e.Before, rest: e.After}, nil
	case e.Dormant:
		return undoneFile{without: now, rest: e.Before}, nil
	}
	// Without lines to compare, nothing shows that the edit is gone.
	return undoneFile{without: e.Before, rest: e.Before, mixed: true}, nil
}

// store turns the undone text of a file into versions.
func (t texts) store(ctx context.Context, e edit, now version, text undoneText) (file undoneFile, err error) {
	withoutMode, restMode := now.Mode, e.Before.Mode
	switch {
	case !e.Before.exists():
		restMode = e.After.Mode
	case now.Mode == e.After.Mode:
		withoutMode, restMode = e.Before.Mode, e.After.Mode
	}
	file.mixed = text.mixed
	// A file that the edit created goes away with the last of its lines.
	if text.without != "" || e.Before.exists() || t.contents[now.ID] == "" {
		if file.without, err = t.version(ctx, withoutMode, text.without, now, e.Before); err != nil {
			return file, err
		}
	}
	if text.rest != "" || e.Before.exists() {
		file.rest, err = t.version(ctx, restMode, text.rest, e.Before, e.After)
	}
	return file, err
}

// version stores a text, unless one of the likely versions has it already.
func (t texts) version(ctx context.Context, mode, content string, likely ...version) (version, error) {
	for _, v := range likely {
		if v.exists() && t.contents[v.ID] == content {
			return version{mode, v.ID}, nil
		}
	}
	v, err := t.repo.writeVersion(ctx, mode, content)
	t.contents[v.ID] = content
	return v, err
}

func (r *Repo) writeVersion(ctx context.Context, mode, content string) (version, error) {
	id, err := r.storeGit().writeBlob(ctx, content)
	return version{mode, id}, err
}
