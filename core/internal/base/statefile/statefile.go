// Package statefile reads and writes MAM's state: whole files atomically, logs by appended lines.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// Write replaces path in one step, or leaves it as it was.
func Write(path string, data []byte) error {
	// The temporary file stays beside its target: a sandboxed agent may write nowhere else.
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return WriteError(path, err)
	}
	return nil
}

// IsTemporary reports whether a file is named like those that Write fills: a dot, the target's name, and a number.
func IsTemporary(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".") && strings.TrimRight(name, "0123456789") != name
}

// WriteJSON is Write for a value whose JSON has a "version" key.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'))
}

// Copy copies a file of any size. It is for a target that nothing reads yet, so it is neither atomic nor flushed.
func Copy(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// ReadJSON refuses a file that is damaged, has no version, or is newer than version.
// A missing file gives an error that is fs.ErrNotExist.
func ReadJSON(path string, version int, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var header struct{ Version int }
	if err := json.Unmarshal(data, &header); err != nil {
		return Damaged(path, err.Error())
	}
	if err := CheckVersion(path, header.Version, version); err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return Damaged(path, err.Error())
	}
	return nil
}

// CheckVersion refuses a format version that this program cannot read.
func CheckVersion(path string, found, known int) error {
	if found < 1 {
		return Damaged(path, "it has no format version")
	}
	if found > known {
		return fmt.Errorf("%s has format version %d, and this mam reads up to %d; run `mam update`", path, found, known)
	}
	return nil
}

// Damaged is the refusal of a state file that cannot be understood.
func Damaged(path, cause string) error {
	return fmt.Errorf("%s is damaged (%s); repair it, or move it away to start without it", path, cause)
}

// WriteError is a failed write, with its remedy.
func WriteError(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w; make sure that the disk is writable and has room, then try again",
		path, err)
}
