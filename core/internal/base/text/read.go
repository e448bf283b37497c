package text

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// KiB and MiB are the units of MAM's size limits.
const (
	KiB = 1 << 10
	MiB = 1 << 20
)

// Read returns what a person wrote in UTF-8, or in UTF-16 with a byte order mark, as UTF-8 with LF line ends and no
// mark. It refuses any other encoding, and more than limit bytes.
func Read(from io.Reader, name string, limit int64) (string, error) {
	data, err := decode(from, name, limit)
	if err != nil {
		return "", err
	}
	// UTF-16 without its mark is valid UTF-8 as long as the text is English, but every other byte is zero.
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	return string(data), nil
}

// ReadUserFile is Read for a file, such as a plan.
func ReadUserFile(path string, limit int64) (string, error) {
	file, err := openRegular(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Read(file, path, limit)
}

// ReadFile is ReadUserFile for a file that must not be refused for a stray byte, such as a report that quotes a
// program's output. Such bytes become "?".
func ReadFile(path string, limit int64) (string, error) {
	file, err := openRegular(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := decode(file, path, limit)
	// Nothing else refers to data, so a report of 16 MiB need not be copied again.
	return strings.ToValidUTF8(unsafe.String(unsafe.SliceData(data), len(data)), "?"), err
}

// openRegular refuses a FIFO in the file's place, which would hang the reader.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

func decode(from io.Reader, name string, limit int64) ([]byte, error) {
	limited := &io.LimitedReader{R: from, N: limit + 1}
	var data bytes.Buffer
	if file, ok := from.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			// Growing step by step would take twice the memory. UTF-16 may become half as long again.
			data.Grow(int(min(info.Size(), limit))*3/2 + bytes.MinRead)
		}
	}
	if _, err := data.ReadFrom(transform.NewReader(limited, unicode.BOMOverride(transform.Nop))); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if limited.N == 0 {
		return nil, fmt.Errorf("%s is over the limit of %s; shorten it", name, Size(limit))
	}
	return withLineFeeds(data.Bytes()), nil
}

// withLineFeeds changes data in place, since a report may be too large to copy twice more.
func withLineFeeds(data []byte) []byte {
	kept, afterReturn := data[:0], false
	for _, b := range data {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !afterReturn {
			kept = append(kept, b)
		}
		afterReturn = b == '\r'
	}
	return kept
}

// Size spells a limit as the manual does: "64 KiB" or "1 MiB".
func Size(bytes int64) string { return strings.Replace(humanize.IBytes(uint64(bytes)), ".0 ", " ", 1) }
