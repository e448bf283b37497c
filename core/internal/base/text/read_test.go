package text

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestReadTakesUTF8AndMarkedUTF16(t *testing.T) {
	for _, saved := range []string{
		"한\na\n", "\ufeff한\r\na\r", "\xff\xfe\x5c\xd5\r\x00\n\x00a\x00\n\x00", "\xfe\xff\xd5\x5c\x00\n\x00a\x00\n",
	} {
		got, err := Read(strings.NewReader(saved), "task", KiB)
		assert.Check(t, err)
		assert.Check(t, cmp.Equal(got, "한\na\n"), "%q", saved)
	}
}

func TestReadRefusesOtherEncodingsByName(t *testing.T) {
	for encoding, saved := range map[string]string{
		"CP949": "\xc7\xd1\xb1\xdb", "Latin-1": "caf\xe9", "UTF-16 without a mark": "a\x00b\x00",
		"UTF-32": "\xff\xfe\x00\x00a\x00\x00\x00", "CP949 after a UTF-8 mark": "\ufeff\xc7\xd1",
	} {
		_, err := Read(strings.NewReader(saved), "task.md", KiB)
		assert.Check(t, cmp.ErrorContains(err, "task.md is not UTF-8"), encoding)
	}
}

func TestReadFileKeepsAReportWithAStrayByte(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.md")
	assert.NilError(t, os.WriteFile(path, []byte("caf\xe9\r\n"), 0o600))
	got, err := ReadFile(path, KiB)
	assert.NilError(t, err)
	assert.Equal(t, got, "caf?\n")
}

func TestReadRefusesOneByteOverItsLimit(t *testing.T) {
	_, err := Read(strings.NewReader(strings.Repeat("a", MiB)), "task", MiB)
	assert.NilError(t, err)
	_, err = Read(strings.NewReader(strings.Repeat("a", MiB+1)), "task", MiB)
	assert.ErrorContains(t, err, "task is over the limit of 1 MiB")
}
