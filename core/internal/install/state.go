package install

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/text"
)

// People keep files of their own beside MAM's reports and state. So a purge deletes what it recognises, and no folder
// as a whole that may hold anything else.

var (
	// runRecords are the files by which a run's folder is known: the Go loop's record, and the shell loop's.
	runRecords = []string{"run.json", "run.log"}
	// exportedFile matches the names that MAM writes into a run's folder.
	exportedFile = text.Pattern(`^(run\.(json|log)|summary\.md|plan\.md|changes\.diff|report\.html|record|` +
		`(critique|refine|plan|implement|review|fix|adjudicate|arbitrate)-.+\.md)$`)
	// ownIgnoreRules are the ignore files that MAM writes among the reports.
	ownIgnoreRules = []string{"*\n", "/.gitignore\n/.staging-*/\n/20??????-*/\n"}
	runName        = text.Pattern(`^\d{8}-\d{6}`)
)

// purgeReports deletes the exported runs, and returns the user's files that it left.
func (t tree) purgeReports() (kept []string, err error) {
	if info, err := t.Lstat(reportsDir); err != nil {
		return nil, nil
	} else if !info.IsDir() {
		return []string{t.abs(reportsDir)}, nil
	}
	kept, err = t.removeEntries(reportsDir, func(name string, _ fs.DirEntry) bool {
		return strings.HasPrefix(path.Base(name), ".staging") || t.isOwnIgnoreFile(name)
	})
	var left []string
	for _, name := range kept {
		if !t.isRunFolder(name) {
			left = append(left, t.abs(name))
			continue
		}
		added, failed := t.purgeRun(name)
		for _, name := range added {
			left = append(left, t.abs(name))
		}
		err = errors.Join(err, failed)
	}
	t.removeIfEmpty(reportsDir)
	return left, err
}

// purgeRun deletes a run's exported files, and returns those that the user has added or edited. An export makes its
// record the newest file, and only the page is written later.
func (t tree) purgeRun(folder string) (kept []string, err error) {
	record, unrecorded := t.Lstat(path.Join(folder, runRecords[0]))
	if unrecorded != nil {
		record, unrecorded = t.Lstat(path.Join(folder, runRecords[1]))
	}
	return t.removeEntries(folder, func(name string, e fs.DirEntry) bool {
		info, err := e.Info()
		if err != nil || unrecorded == nil && e.Name() != "report.html" && info.ModTime().After(record.ModTime()) {
			return false
		}
		return exportedFile().MatchString(e.Name()) || t.isOwnIgnoreFile(name)
	})
}

func (t tree) isRunFolder(name string) bool {
	info, err := t.Lstat(name)
	return err == nil && info.IsDir() && runName().MatchString(path.Base(name)) &&
		slices.ContainsFunc(runRecords, func(record string) bool { return t.exists(path.Join(name, record)) })
}

// isOwnIgnoreFile reports whether name is a .gitignore that is still as MAM wrote it.
func (t tree) isOwnIgnoreFile(name string) bool {
	if path.Base(name) != ".gitignore" {
		return false
	}
	content, _ := t.ReadFile(name)
	return slices.Contains(ownIgnoreRules, string(content))
}

// purgeState deletes MAM's state, and returns the user's files that it left. Among those are the notes that last, and
// the saved copies of edited skills.
func (t tree) purgeState() (kept []string, err error) {
	t.removeIfEmpty(worktreesDir)
	isOwn := func(_ string, e fs.DirEntry) bool { return stateName().MatchString(e.Name()) }
	kept, err = t.removeEntries(stateDir, isOwn)
	if kept = slices.DeleteFunc(kept, func(name string) bool { return name == stateIgnore }); len(kept) == 0 {
		return nil, errors.Join(err, t.RemoveAll(stateDir))
	}
	for i, name := range kept {
		kept[i] = t.abs(name)
	}
	return kept, err
}

const stateFiles = `agent-sessions\.yaml|loop\.log|loop-freeze|loop-guard-active|reports-ignored|` +
	`(loop-checkpoint|side-checkpoint|loop-result|reset-spec)\.json`

// stateName matches MAM's own entries of the state folder. The last are what a process leaves that is killed as it
// writes.
var stateName = text.Pattern(`^(agents|bin|jobs|locks|open-jobs|queues|runs|setup|snapshots|shell-loop|worktree-runs|` +
	`install\.lock|install-stage|` + stateFiles + `|(diff|\.probe|\.(` + stateFiles + `|notes\.md|\.gitignore))\d+)$`)

// removeEntries deletes those entries of a folder that are MAM's own, and the folder if that is all. It returns the
// names of the others.
func (t tree) removeEntries(folder string, isOwn func(name string, e fs.DirEntry) bool) (kept []string, err error) {
	entries, err := fs.ReadDir(t.FS(), folder)
	for _, e := range entries {
		if name := path.Join(folder, e.Name()); isOwn(name, e) {
			err = errors.Join(err, t.RemoveAll(name))
		} else {
			kept = append(kept, name)
		}
	}
	t.removeIfEmpty(folder)
	return kept, err
}

// clearPassingState deletes the state folder if it holds nothing of value, and returns the folders that stay.
func (t tree) clearPassingState() (kept []string, err error) {
	if !t.holdsState() {
		err = t.RemoveAll(stateDir)
	}
	for _, folder := range []string{reportsDir, stateDir} {
		if t.exists(folder) {
			kept = append(kept, t.abs(folder))
		}
	}
	return kept, err
}

// holdsState reports whether stateDir has more in it than any command leaves there in passing.
func (t tree) holdsState() bool {
	found := false
	_ = fs.WalkDir(t.FS(), stateDir, func(name string, e fs.DirEntry, err error) error {
		if found = err != nil || !e.IsDir() && name != stateIgnore && !strings.HasSuffix(name, ".lock"); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// Tidy removes the state folder that a refused or failed first install leaves behind.
func Tidy(root string) {
	if t, err := openTree(root); err == nil {
		defer t.Close()
		if !t.holdsState() {
			_ = t.RemoveAll(stateDir)
		}
	}
}
