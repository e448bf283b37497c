package agent

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// RemoveLines takes lines out of a history that all of a CLI's conversations append to.
// The others stay byte for byte, and a file with nothing to remove is not touched.
func RemoveLines(path string, remove func(line []byte) bool) error {
	path, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// Two purges at once would each put the other's lines back.
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	_ = unix.Flock(int(folder.Fd()), unix.LOCK_EX)

	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	kept, err := renameio.NewPendingFile(path, renameio.WithTempDir(folder.Name()), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = kept.Cleanup() }()
	if removed, err := copyLinesExcept(kept, old, remove); err != nil || !removed {
		return err
	}
	if err := kept.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return appendRest(path, old)
}

func copyLinesExcept(to io.Writer, from io.Reader, remove func(line []byte) bool) (removed bool, err error) {
	reader, writer := bufio.NewReader(from), bufio.NewWriter(to)
	for err == nil {
		var line []byte
		if line, err = reader.ReadBytes('\n'); remove(line) {
			removed = true
		} else {
			_, _ = writer.Write(line) // Flush reports it
		}
	}
	if !errors.Is(err, io.EOF) {
		return false, err
	}
	return removed, writer.Flush()
}

// appendRest saves what a running CLI added to the old file while it was being replaced.
func appendRest(path string, old io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.ReadFrom(struct{ io.Reader }{old})
	return errors.Join(err, file.Close())
}
