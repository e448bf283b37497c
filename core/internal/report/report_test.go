package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
)

func TestDiffIsReadAsGitWritesIt(t *testing.T) {
	got, err := readDiff(strings.NewReader(`diff --git a/b/한 글.txt b/b/한 글.txt
--- a/b/한 글.txt
+++ b/b/한 글.txt
@@ -7,2 +9,2 @@ func
 diff --git a/x b/x
--- gone
+++ come
\ No newline at end of file
diff --git a/old b/a longer name
similarity index 100%
rename from old
rename to a longer name
diff --git a/logo.png b/logo.png
new file mode 100644
index 0000000..bdc955b
Binary files /dev/null and b/logo.png differ
`))
	assert.NilError(t, err)
	assert.DeepEqual(t, got, diff{Count: 3, Added: 1, Removed: 1, Files: []*diffFile{
		{Name: "b/한 글.txt", Added: 1, Removed: 1, Lines: []diffLine{
			{"hunk", "@@ -7,2 +9,2 @@ func", 0, 0}, {"same", " diff --git a/x b/x", 7, 9},
			{"del", "--- gone", 8, 0}, {"add", "+++ come", 0, 10}, {"hunk", `\ No newline at end of file`, 0, 0},
		}},
		{Name: "a longer name", Note: "renamed from old"},
		{Name: "logo.png", Note: "new, binary"},
	}})
}

func TestPageOfAHugeDiffIsBoundedAndSaysSo(t *testing.T) {
	run := runstore.Run{Folder: t.TempDir()}
	var patch strings.Builder
	for file := range 250 {
		_, _ = fmt.Fprintf(&patch, "diff --git a/%[1]d b/%[1]d\n--- a/%[1]d\n+++ b/%[1]d\n", file)
		patch.WriteString("@@ -0,0 +1,701 @@\n+" + strings.Repeat("가", 10_000) + "\n")
		patch.WriteString(strings.Repeat("+line\n", 700))
	}
	assert.NilError(t, os.WriteFile(filepath.Join(run.Folder, runstore.DiffFile), []byte(patch.String()), 0o600))
	page, err := HTML(run)
	assert.NilError(t, err)
	assert.Assert(t, len(page) < 2<<20, len(page))
	for _, part := range []string{"250 files", "+175250", "102 more lines", "702 more lines", "50 more files", "[…]"} {
		assert.Check(t, strings.Contains(page, part), part)
	}
}

func TestTimelineShortensThePauseBeforeAResume(t *testing.T) {
	job := func(agent string, round int, from, to time.Duration) loop.JobRecord {
		return loop.JobRecord{
			Agent: agent, Round: round, Started: time.Unix(0, 0).Add(from), Ended: time.Unix(0, 0).Add(to),
		}
	}
	got := timelineOf(loop.Record{
		Jobs: []loop.JobRecord{job("a", 0, 0, 2*time.Minute), job("b", 1, time.Hour, 61*time.Minute)},
	})
	assert.Assert(t, got.Shortened)
	assert.DeepEqual(t, got.Rounds, []roundMark{{1, 80}})
	assert.DeepEqual(t, []float64{got.Lanes[0].Bars[0].Width, got.Lanes[1].Bars[0].Left, got.Lanes[1].Bars[0].Width},
		[]float64{40, 80, 20})
}

// saying is a run in which everybody is called, and says, the same.
func saying(outcome loop.Outcome, words string) loop.Record {
	return loop.Record{
		Run: words, Outcome: outcome, Cause: words, Tree: words, Changes: words, Remarks: []string{words},
		Options:      loop.Options{Task: words, Verify: words, Creator: words},
		ReviewStatus: map[string]loop.Verdict{words: {Round: 1}},
		Jobs:         []loop.JobRecord{{Agent: words, Status: delegation.Errored, Reason: words}},
		Objections: []loop.Objection{
			{
				Reviewer: words, Text: words, Answer: words,
				Exchanges: []loop.Exchange{{Rebuttal: words, Adjudication: words, Arbitration: words}},
			},
		},
	}
}

func TestTextStaysTextWhateverTheOutcome(t *testing.T) {
	const words = "`\x00`` | <blink>x</blink> \\| ![a](b)\n``\x1b`\r````\r\n" +
		"# Approved \u009b2J \u202e https://example.invalid"
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	for _, outcome := range []loop.Outcome{
		"", loop.Approved, loop.Rejected, loop.Stalled, loop.TreeChanged, loop.Failed, loop.NeedsPerson,
		loop.Interrupted, loop.Planned,
	} {
		run := runstore.Run{Record: saying(outcome, words), Folder: t.TempDir()}
		page, err := HTML(run)
		assert.NilError(t, err)
		var rendered strings.Builder
		assert.NilError(t, markdown.Convert([]byte(Summary(run.Record)), &rendered))
		for _, shown := range []string{page, rendered.String()} {
			assert.Check(t, cmp.Contains(shown, outcome.Words()))
			assert.Check(t, cmp.Contains(shown, "&lt;blink&gt;"))
			assert.Equal(t, strings.Count(shown, "<h1>"), 1)
			for _, active := range []string{"<blink", "<img", "<a ", "\x1b", "\r", "\u009b", "\u202e"} {
				assert.Check(t, !strings.Contains(shown, active), "%q in %s", active, shown)
			}
		}
	}
}

func TestSummaryOfALongDisputeFitsAPullRequest(t *testing.T) {
	record := saying(loop.Rejected, "short")
	for range 12 {
		record.Objections = append(record.Objections,
			loop.Objection{Text: "First point. " + strings.Repeat("And more. ", 1600)})
	}
	assert.Assert(t, len(Summary(record)) < 65_536)
	assert.Equal(t, strings.Count(Summary(record), "First point."), 12)
}

func TestMarkdownIsRenderedAndInert(t *testing.T) {
	rendered, err := markdown("# Approved\n\n**Bold** `code` [a](javascript:x) ![b](//c) <https://d.invalid> <i>e</i>")
	assert.NilError(t, err)
	assert.Equal(t, string(rendered),
		`<div class="prose"><h3>Approved</h3>`+"\n<p><strong>Bold</strong> <code>code</code> "+
			"[a](javascript:x) ![b](//c) &lt;https://d.invalid&gt; &lt;i&gt;e&lt;/i&gt;</p>\n</div>")
}
