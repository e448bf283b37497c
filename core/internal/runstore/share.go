package runstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
)

// identifying matches the keys of a record that hold no free text. A variable such as CACHE_KEY may hold a commit's
// hash or a folder's name, and a record with those masked could no longer be checked.
var identifying = text.Pattern(`^(run|root|dir|mode|step|outcome|.*tree|.*commit|.*hash|id|job|kind|status|` +
	`agent|creator|planner|reviewers?|dropped|not_asked|settlement|severity|fate|started|ended|timestamp)$`)

// Masked is a record as others may see it, without the values of this process's secret variables.
func Masked(record loop.Record) (loop.Record, error) { return secret.MaskFields(record, identifying()) }

// PrepareShellExport masks the reports that the shell loop is about to export, and has git ignore them.
func (s Store) PrepareShellExport() error {
	dir := s.ShellFile("reports")
	err := filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		// The other files hold names and hashes, which `mam report` relies on.
		if err != nil || !slices.Contains([]string{".md", ".txt", ".diff"}, filepath.Ext(file.Name())) {
			return err
		}
		return secret.MaskFile(path)
	})
	return errors.Join(err, s.prepareReports(), s.ignoreExport(dir))
}

const (
	ignoreFile = ".gitignore"
	// exportNames matches the folders of runs, whose names start with their date.
	exportNames = "20??????-*"
	// ignoreExports leaves the user's own files in the reports folder visible to git.
	ignoreExports = "/.gitignore\n/.staging-*/\n/" + exportNames + "/\n"
	// ignoredMark is in .mam once MAM has written the reports folder's ignore file.
	ignoredMark = "reports-ignored"
)

// prepareReports has git ignore the exports, unless the user has deleted the ignore file that did so.
func (s Store) prepareReports() error {
	dir := s.root.Reports()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	exports := 0
	for _, entry := range entries {
		if exists(filepath.Join(dir, entry.Name(), RecordFile)) || exists(filepath.Join(dir, entry.Name(), shellLog)) {
			exports++
		}
	}
	_, unmarked := os.Stat(s.root.State(ignoredMark))
	if _, err := os.Lstat(filepath.Join(dir, ignoreFile)); errors.Is(err, fs.ErrNotExist) {
		// Exports that stand alone had an ignore file too, though perhaps in another clone.
		if exports > 0 && (unmarked == nil || exports == len(entries)) {
			return nil
		}
		if err := statefile.Write(filepath.Join(dir, ignoreFile), []byte(ignoreExports)); err != nil {
			return err
		}
	}
	if unmarked == nil {
		return nil
	}
	return statefile.Write(s.root.State(ignoredMark), nil)
}

// ignoreExport gives an export an ignore file of its own, if that of the reports folder is the user's and may not
// cover exports.
func (s Store) ignoreExport(folder string) error {
	rules, err := os.ReadFile(filepath.Join(s.root.Reports(), ignoreFile))
	covers := func(rule string) bool { return rule == "*" || strings.Contains(rule, exportNames) }
	hasExceptions := strings.Contains(string(rules), "!")
	if err != nil || !hasExceptions && slices.ContainsFunc(strings.Fields(string(rules)), covers) {
		return nil
	}
	return statefile.Write(filepath.Join(folder, ignoreFile), []byte("*\n"))
}
