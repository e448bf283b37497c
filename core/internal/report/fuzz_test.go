package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// An agent's text brings no element onto the page but those of plain prose.
func FuzzMarkdown(f *testing.F) {
	f.Add("# A\n<script>x</script> ![a](b) <a@b.c>\n```\"><b>\n```\n7. *x*")
	prose := regexp.MustCompile(`</?(p|h[3-6]|em|strong|code|pre|ul|ol|li|blockquote|hr|br)>|` +
		`<ol start="\d+">|<code class="language-[^"<>]*">`)
	f.Fuzz(func(t *testing.T, written string) {
		page, err := markdown(written)
		assert.NilError(t, err)
		assert.Equal(t, strings.Count(prose.ReplaceAllString(string(page), ""), "<"), 2, "only the div: %s", page)
	})
}

// No line of a file is taken for a part of the patch around it, and a damaged patch is at most an error.
func FuzzDiff(f *testing.F) {
	f.Add("-- a/x\n", "++ b/x\n@@ -1 +1 @@\ndiff --git a/y b/y\n")
	f.Add("a\r\n\n", "\\ No newline at end of file\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		_, _ = readDiff(strings.NewReader(before + after))
		removed, added := strings.Count(before, "\n")+1, strings.Count(after, "\n")+1
		file := fmt.Sprintf("diff --git a/f b/f\nindex 1..2 100644\n--- a/f\n+++ b/f\n@@ -1,%d +1,%d @@\n-%s\n+%s\n",
			removed, added, strings.ReplaceAll(before, "\n", "\n-"), strings.ReplaceAll(after, "\n", "\n+"))
		read, err := readDiff(strings.NewReader(file + file))
		assert.NilError(t, err)
		assert.Equal(t, [3]int{read.Count, read.Removed, read.Added}, [3]int{2, 2 * removed, 2 * added})
	})
}
