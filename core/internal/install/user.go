package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/statefile"
)

// Home is the place of a user install: one binary for all repositories, and the shells' completion files.
type Home struct {
	// Binary is the path of mam, and State the folder that holds the install's record.
	Binary, State string
}

// UserRecord says what a user install has written. All of its paths are absolute.
type UserRecord struct {
	Format  int    `json:"version"`
	Release string `json:"release"`
	Source
	// Files maps each path to its stamp. While an update is unfinished, a path has the old stamp and the new one.
	Files map[string][]string `json:"files"`
	// Folders did not exist before.
	Folders []string `json:"folders"`
}

func (h Home) recordFile() string { return filepath.Join(h.State, "install.json") }
func (h Home) lockFile() string   { return filepath.Join(h.State, "install.lock") }

// Record is the zero UserRecord where there is no user install.
func (h Home) Record() (record UserRecord, err error) {
	if err = statefile.ReadJSON(h.recordFile(), formatVersion, &record); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return record, err
}

// Install writes the release's binary, and the completion files, which are keyed by their paths. Before it replaces
// a binary, it calls stopAgents, which may refuse.
func (h Home) Install(
	ctx context.Context, release Release, completions map[string]string, stopAgents func() error,
) (result Result, err error) {
	binary, err := os.ReadFile(release.Executable)
	if err != nil {
		return result, fmt.Errorf("read the new mam: %w", err)
	}
	wanted := map[string]*entry{h.Binary: {data: binary, mode: 0o755}}
	for path, script := range completions {
		wanted[path] = &entry{data: []byte(script), mode: 0o644}
	}
	made := missingFolders(append(slices.Collect(maps.Keys(wanted)), h.recordFile()))
	held, err := lock.Acquire(ctx, h.lockFile(), lock.Exclusive, time.Minute)
	if err != nil {
		return result, err
	}
	defer held.Release()
	record, err := h.Record()
	if err != nil {
		return result, err
	}
	record.Folders = slices.Compact(slices.Sorted(slices.Values(append(record.Folders, made...))))
	if result, err = h.install(record, release, wanted, stopAgents); err != nil && stampOf(h.recordFile()) == "" {
		removeEmpty(append(made, h.lockFile()))
	}
	return result, err
}

func (h Home) install(
	record UserRecord, release Release, wanted map[string]*entry, stopAgents func() error,
) (Result, error) {
	result := Result{Previous: record.Release}
	stamps := map[string][]string{}
	maps.Copy(stamps, record.Files)
	var stale []string
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		switch found, next := stampOf(path), wanted[path].stamp(); {
		case found == next:
			stamps[path] = []string{next}
		case found == "" || slices.Contains(record.Files[path], found):
			stamps[path], stale = []string{next, found}, append(stale, path)
		case path == h.Binary:
			return result, fault.Refused.Errorf("%s is not MAM's; move it away", path)
		default:
			result.Warnings = append(result.Warnings, path+" is yours, so it stays as it is")
		}
	}
	if slices.Contains(stale, h.Binary) {
		if err := stopAgents(); err != nil {
			return result, err
		}
	}
	// The record is written before the files too, so that an install that is killed leaves none that looks foreign.
	record.Format, record.Files, result.Changed = formatVersion, stamps, len(stale) > 0
	if err := statefile.WriteJSON(h.recordFile(), record); err != nil {
		return result, err
	}
	// The binary goes last, so that any failure leaves the old version.
	if i := slices.Index(stale, h.Binary); i >= 0 {
		stale = append(slices.Delete(stale, i, i+1), h.Binary)
	}
	for _, path := range stale {
		if err := replaceFile(path, wanted[path]); err != nil {
			return result, statefile.WriteError(path, err)
		}
		stamps[path] = stamps[path][:1]
	}
	if record.Release = release.Version; release.Source.Location != "" {
		record.Source = release.Source.Public()
	}
	return result, statefile.WriteJSON(h.recordFile(), record)
}

// Remove deletes the files that are still as the install wrote them, and the folders that it made if they are empty.
// Once it knows that there is an install, it calls leaveRepositories, which may refuse.
func (h Home) Remove(ctx context.Context, leaveRepositories func() error) (result Result, err error) {
	if stampOf(h.recordFile()) == "" {
		return result, fmt.Errorf("MAM is not installed for this user, since there is no %s; "+
			"leave out --user to remove it from a repository", h.recordFile())
	}
	held, err := lock.Acquire(ctx, h.lockFile(), lock.Exclusive, time.Minute)
	if err != nil {
		return result, err
	}
	defer held.Release()
	record, err := h.Record()
	if err == nil {
		err = leaveRepositories()
	}
	if err != nil {
		return result, err
	}
	result = Result{Previous: record.Release, Changed: true}
	for _, path := range slices.Sorted(maps.Keys(record.Files)) {
		switch found := stampOf(path); {
		case found == "":
		case slices.Contains(record.Files[path], found):
			err = errors.Join(err, os.Remove(path))
		default:
			result.Yours = append(result.Yours, path)
		}
	}
	if err != nil {
		return result, err
	}
	err = errors.Join(os.Remove(h.recordFile()), os.Remove(h.lockFile()))
	entries, _ := os.ReadDir(h.State)
	folders := append(record.Folders, h.State)
	for _, e := range entries {
		folders = append(folders, filepath.Join(h.State, e.Name()))
	}
	removeEmpty(slices.DeleteFunc(folders, func(folder string) bool { return stampOf(folder) != notAFile }))
	return result, err
}

// notAFile is the stamp of a folder, or of anything else that cannot be read.
const notAFile = "not a file"

// stampOf is empty where nothing is.
func stampOf(path string) string {
	if target, err := os.Readlink(path); err == nil {
		return (&entry{link: target}).stamp()
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	} else if err != nil {
		return notAFile
	}
	return (&entry{data: data}).stamp()
}

// BinaryStamp recognises the content of a binary.
func BinaryStamp(path string) string { return stampOf(realPath(path)) }

func replaceFile(path string, e *entry) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, e.data, e.mode, renameio.WithTempDir(filepath.Dir(path)))
}

// missingFolders lists the folders above paths that do not exist.
func missingFolders(paths []string) (missing []string) {
	for _, path := range paths {
		for folder := filepath.Dir(path); stampOf(folder) == ""; folder = filepath.Dir(folder) {
			missing = append(missing, folder)
		}
	}
	return missing
}

// removeEmpty goes from the innermost path outwards. A folder that holds anything stays.
func removeEmpty(paths []string) {
	for _, path := range slices.Backward(slices.Sorted(slices.Values(paths))) {
		_ = os.Remove(path)
	}
}
