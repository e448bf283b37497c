package statefile

import (
	"errors"
	"os"
	"syscall"
)

// CheckDisk reports a full or read-only disk. Without it, a command would wait for a file that another process
// cannot write.
func CheckDisk(dir string) error {
	file, err := os.CreateTemp(dir, ".probe")
	if err == nil {
		_, err = file.WriteString("\n")
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	if errno == syscall.ENOSPC || errno == syscall.EDQUOT || errno == syscall.EROFS {
		return WriteError(dir, errno)
	}
	return nil
}
