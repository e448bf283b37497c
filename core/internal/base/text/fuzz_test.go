package text

import (
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	source "github.com/yuin/goldmark/text"
	"gotest.tools/v3/assert"
)

// A person's file is refused or is clean UTF-8, and it reads the same if an editor has saved it as UTF-16.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a\r\nb\r가", "\xff\xfea\x00", "\xef\xbb\xbfa", "a\x00b", "\xfe\xff\xd8"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		read, err := Read(strings.NewReader(content), "the file", MiB)
		if err != nil {
			assert.ErrorContains(t, err, "the file")
			return
		}
		assert.Assert(t, utf8.ValidString(read) && !strings.ContainsAny(read, "\r\x00"))
		wide := []byte{0xff, 0xfe}
		for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(read, "\n", "\r\n"))) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		again, err := Read(strings.NewReader(string(wide)), "the file", 8*MiB)
		assert.NilError(t, err)
		assert.Equal(t, again, read)
	})
}

// No text gets out of its fence or its line, or drives a terminal.
func FuzzQuoting(f *testing.F) {
	for _, seed := range []string{"```\n# a", "`\x00``\n# a", "a\r```\r# b", "\x1b[2J\u202e\x9b", " `a` "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, words string) {
		page := goldmark.DefaultParser().Parse(source.NewReader([]byte(CodeBlock(words) + "\n\nThe end.")))
		assert.Equal(t, page.ChildCount(), 2)
		assert.Equal(t, page.FirstChild().Kind(), ast.KindFencedCodeBlock)
		line := Line(words, 20)
		assert.Assert(t, utf8.RuneCountInString(line) <= 20 && !strings.ContainsAny(line, "\n\t"))
		for _, shown := range []string{line, CodeBlock(words), CodeSpan(words), Escaped(words)} {
			assert.Assert(t, utf8.ValidString(shown) && !strings.ContainsFunc(shown, isControl), "%q", shown)
		}
	})
}

// A length of time is never negative, and is read back from the spelling that a trust record keeps.
func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"90", "0.1", "2d", "1h30m", "-1", "NaN", "1e3", "4294967295d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if span, err := ParseDuration(value); err == nil {
			again, err := ParseDuration(span.String())
			assert.Assert(t, err == nil && again == span && span >= 0, "%v, %v", span, err)
		}
	})
}
