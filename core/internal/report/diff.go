package report

import (
	"errors"
	"fmt"
	"io"
	"strings"

	godiff "github.com/sourcegraph/go-diff/diff"

	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/base/text"
)

// maxPatchBytes is how much of a diff is read at all.
const maxPatchBytes = 16 * text.MiB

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
	// Cut means that the diff is over maxPatchBytes, so the counts are too low.
	Cut bool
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

// diffReader counts all of a diff, and keeps what fits on a page.
type diffReader struct {
	diff
	file *diffFile
	size int
}

// readDiff reads the first maxPatchBytes of a patch of git's, since the library holds a whole file in memory.
func readDiff(patch io.Reader) (diff, error) {
	limited := &io.LimitedReader{R: patch, N: maxPatchBytes}
	var d diffReader
	for files := godiff.NewMultiFileDiffReader(limited); ; {
		file, err := files.ReadFile()
		if err != nil {
			// A patch that was cut may end anywhere, so its last error says nothing.
			if d.Cut = limited.N == 0; d.Cut || errors.Is(err, io.EOF) {
				err = nil
			}
			return d.diff, err
		}
		d.takeFile(file)
	}
}

func (d *diffReader) takeFile(file *godiff.FileDiff) {
	d.file = &diffFile{Name: strings.TrimPrefix(file.NewName, "b/"), Note: noteOf(file.Extended)}
	if file.NewName == "/dev/null" {
		d.file.Name = strings.TrimPrefix(file.OrigName, "a/")
	}
	if d.Count++; d.Count <= maxFiles {
		d.Files = append(d.Files, d.file)
	} else {
		d.Left++
	}
	for _, hunk := range file.Hunks {
		d.takeHunk(hunk)
	}
	d.Added, d.Removed = d.Added+d.file.Added, d.Removed+d.file.Removed
}

func (d *diffReader) takeHunk(hunk *godiff.Hunk) {
	before, after := int(hunk.OrigStartLine), int(hunk.NewStartLine)
	heading := fmt.Sprintf("@@ -%d,%d +%d,%d @@ %s", before, hunk.OrigLines, after, hunk.NewLines, hunk.Section)
	d.show(diffLine{Class: "hunk", Text: strings.TrimSpace(heading)})
	offset := 0
	for whole := range strings.Lines(string(hunk.Body)) {
		line, ended := strings.CutSuffix(whole, "\n")
		switch whole[0] {
		case '+':
			d.show(diffLine{Class: "add", Text: line, New: after})
			after, d.file.Added = after+1, d.file.Added+1
		case '-':
			d.show(diffLine{Class: "del", Text: line, Old: before})
			before, d.file.Removed = before+1, d.file.Removed+1
		default:
			d.show(diffLine{Class: "same", Text: line, Old: before, New: after})
			before, after = before+1, after+1
		}
		if offset += len(whole); !ended || offset == int(hunk.OrigNoNewlineAt) {
			d.show(diffLine{Class: "hunk", Text: `\ No newline at end of file`})
		}
	}
}

// noteOf says in a few words what git's header lines say about a file.
func noteOf(headers []string) string {
	var notes []string
	for _, line := range headers {
		for start, note := range map[string]string{
			"new file": "new", "deleted file": "deleted", "new mode": line, "Binary files": "binary",
			"rename from ": strings.Replace(line, "rename", "renamed", 1),
		} {
			if strings.HasPrefix(line, start) {
				notes = append(notes, note)
			}
		}
	}
	return strings.Join(notes, ", ")
}

func (d *diffReader) show(line diffLine) {
	if d.Count > maxFiles || len(d.file.Lines) >= maxLinesPerFile || d.size > maxDiffBytes {
		d.file.Left++
		return
	}
	line.Text = text.Shorten(secret.Mask(line.Text), maxLineBytes)
	d.file.Lines, d.size = append(d.file.Lines, line), d.size+len(line.Text)+rowBytes
}
