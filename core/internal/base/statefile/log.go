package statefile

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
)

// Append adds value to a log as one JSON line. Several processes may append at once.
func Append(path string, value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return WriteError(path, err)
	}
	if endsMidLine(file) {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(append(line, '\n'))
	if err = errors.Join(err, file.Close()); err != nil {
		return WriteError(path, err)
	}
	return nil
}

// endsMidLine finds a line that a full disk cut short. Joined to it, the next line would be unreadable too.
func endsMidLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

// maxLine bounds memory. It leaves room for a report of 16 MiB and its JSON escapes.
const maxLine = 20 << 20

// Scan calls visit with each whole line from offset on, and returns the offset after the last of them.
// A half-written last line waits for the next call, an oversized line is skipped, and a missing file is empty.
// visit must not keep line.
func Scan(path string, offset int64, visit func(line []byte, at int64)) (int64, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return offset, nil
	} else if err != nil {
		return offset, err
	}
	defer file.Close()
	reader := bufio.NewReaderSize(io.NewSectionReader(file, offset, 1<<62), 32<<10)
	for length := int64(0); ; {
		line, err := reader.ReadSlice('\n')
		length += int64(len(line))
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return offset, nil
		case err != nil:
			return offset, err
		}
		if length <= maxLine {
			if length > int64(len(line)) {
				// A long line was only measured above, so that it needs one allocation.
				line = make([]byte, length)
				if _, err := file.ReadAt(line, offset); err != nil {
					return offset, err
				}
			}
			visit(line, offset)
		}
		offset, length = offset+length, 0
	}
}

// ReadLog returns the lines of a log that decode as T.
func ReadLog[T any](path string) ([]T, error) {
	var entries []T
	_, err := Scan(path, 0, func(line []byte, _ int64) {
		var entry T
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	})
	return entries, err
}
