package text

import "strings"

// CodeBlock fences a text for Markdown, so that none of its lines is a tag or a heading.
func CodeBlock(content string) string {
	content = strings.TrimRight(Printable(content), "\n")
	fence := fenceFor(content)
	return fence + "text\n" + content + "\n" + fence
}

// CodeSpan is CodeBlock for a few words inside a line.
func CodeSpan(words string) string {
	if words = Line(words, 500); !strings.Contains(words, "`") {
		return "`" + words + "`"
	}
	fence := fenceFor(words)
	return fence + " " + words + " " + fence
}

// fenceFor is more backticks than any run of them in content, and at least three.
func fenceFor(content string) string {
	longest, run := 2, 0
	for _, b := range []byte(content) {
		if run++; b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
