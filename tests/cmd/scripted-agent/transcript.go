package main

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"unicode/utf16"
)

// stored is the conversation's transcript in whichever project it lies, if there is one.
func (c *claude) stored() string {
	found, _ := fs.Glob(os.DirFS(c.home), "projects/*/"+c.id+".jsonl")
	if len(found) == 0 {
		return ""
	}
	return filepath.Join(c.home, found[0])
}

func (c *claude) transcript() string {
	return cmp.Or(c.stored(), filepath.Join(c.home, "projects", projectFolder(c.cwd), c.id+".jsonl"))
}

func projectFolder(cwd string) string {
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(cwd)) {
		hash = 31*hash + int32(unit)
		if lower := unit | 0x20; (lower < 'a' || lower > 'z') && (unit < '0' || unit > '9') {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) <= 200 {
		return string(name)
	}
	return string(name[:200]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}
