package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"multi-agent-mux/core/internal/base/text"
)

// What a page shows of a diff. Files and lines past these limits are still counted.
const (
	maxFiles        = 200
	maxLinesPerFile = 600
	maxLineBytes    = 1000
	maxDiffBytes    = 1 << 20
	// rowBytes is about what the markup of a line takes.
	rowBytes = 80
)

type diff struct {
	Files                       []*diffFile
	Count, Added, Removed, Left int
}

type diffFile struct {
	Name, Note           string
	Lines                []diffLine
	Added, Removed, Left int
}

// diffLine has a Class of add, del, hunk or same, and the line's numbers on the sides that have it.
type diffLine struct {
	Class, Text string
	Old, New    int
}

type diffReader struct {
	diff
	file           *diffFile
	old, new, size int
	inHunk         bool
}

// readDiff streams a patch of git's, so that its size costs no memory.
func readDiff(patch io.Reader) (diff, error) {
	d, lines := diffReader{file: &diffFile{}}, bufio.NewReaderSize(patch, 16<<10)
	for {
		start, more, err := lines.ReadLine()
		line := string(start)
		for more && err == nil {
			_, more, err = lines.ReadLine()
		}
		if line != "" {
			d.take(line)
		}
		if errors.Is(err, io.EOF) {
			return d.diff, nil
		} else if err != nil {
			return diff{}, err
		}
	}
}

func (d *diffReader) take(line string) {
	switch names, starts := strings.CutPrefix(line, "diff --git "); {
	case starts:
		// The same name twice, unless a later line tells of a rename.
		d.file, d.inHunk = &diffFile{Name: strings.Replace(names[min(len(names)/2+1, len(names)):], "b/", "", 1)}, false
		if d.Count++; d.Count <= maxFiles {
			d.Files = append(d.Files, d.file)
		} else {
			d.Left++
		}
	case strings.HasPrefix(line, "@@"):
		if ranges := strings.Fields(line); len(ranges) > 2 {
			_, _ = fmt.Sscanf(ranges[1], "-%d", &d.old)
			_, _ = fmt.Sscanf(ranges[2], "+%d", &d.new)
		}
		d.inHunk = true
		d.show(diffLine{Class: "hunk", Text: line})
	case !d.inHunk:
		d.takeHeader(line)
	case line[0] == '+':
		d.show(diffLine{"add", line, 0, d.new})
		d.new, d.file.Added, d.Added = d.new+1, d.file.Added+1, d.Added+1
	case line[0] == '-':
		d.show(diffLine{"del", line, d.old, 0})
		d.old, d.file.Removed, d.Removed = d.old+1, d.file.Removed+1, d.Removed+1
	case line[0] == ' ':
		d.show(diffLine{"same", line, d.old, d.new})
		d.old, d.new = d.old+1, d.new+1
	default:
		d.show(diffLine{Class: "hunk", Text: line})
	}
}

func (d *diffReader) takeHeader(line string) {
	if name, renamed := strings.CutPrefix(line, "rename to "); renamed {
		d.file.Name = name
	}
	for start, note := range map[string]string{
		"new file": "new", "deleted file": "deleted", "new mode": line, "rename from ": strings.Replace(line, "rename", "renamed", 1), "Binary files": "binary",
	} {
		if strings.HasPrefix(line, start) {
			d.file.Note = strings.TrimPrefix(d.file.Note+", "+note, ", ")
		}
	}
}

func (d *diffReader) show(line diffLine) {
	if d.Count > maxFiles || len(d.file.Lines) >= maxLinesPerFile || d.size > maxDiffBytes {
		d.file.Left++
		return
	}
	line.Text = text.Shorten(line.Text, maxLineBytes)
	d.file.Lines, d.size = append(d.file.Lines, line), d.size+len(line.Text)+rowBytes
}
