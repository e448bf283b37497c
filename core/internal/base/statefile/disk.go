package statefile

import (
	"errors"
	"os"
	"syscall"
)

// CheckDisk reports a full or read-only disk, for a wait on something that another process could not have written.
func CheckDisk(dir string) error {
	file, err := os.CreateTemp(dir, ".probe")
	if err == nil {
		_, err = file.WriteString("\n")
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if errno, _ := errors.AsType[syscall.Errno](err); errno == syscall.ENOSPC || errno == syscall.EDQUOT || errno == syscall.EROFS {
		return WriteError(dir, errno)
	}
	return nil
}
