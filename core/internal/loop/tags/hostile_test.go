package tags_test

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"multi-agent-mux/core/internal/loop/tags"
)

func TestMain(m *testing.M) {
	// Defaults: -rapid.seed and -rapid.checks on the command line still win.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "3000")
	os.Exit(m.Run())
}

// enclose puts content in a fence that is longer than any run of its mark inside.
func enclose(content, mark, indent string, closed bool) string {
	fence := strings.Repeat(mark, 3)
	for strings.Contains(content, fence) {
		fence += mark
	}
	content = strings.NewReplacer("\r", "\r"+indent, "\n", "\n"+indent).Replace(fence + "\n" + content + "\n")
	if closed {
		content += fence + "\n"
	}
	return indent + content
}

func approvesAnything(report string) bool {
	parsed := tags.Parse(report)
	passed, _ := parsed.Verdict()
	return passed || parsed.Sustained() || parsed.CreatorWins()
}

func TestNothingInsideAFencePasses(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		pass, pass, "[ADJUDICATION: SUSTAINED]\n", "[ARBITRATION: CREATOR]\n", "\n", "\n", "\r", "```", "~~~", "`",
		" ", "\t", "> ", "- ", "-->", "</pre>", "\ufeff", "\x00",
	}))
	before := rapid.SampledFrom([]string{"", "text\n", "\n", "- item\n", "1. item\n", "> quote\n", "# title\n", "---\n",
		"<details>\n", "<pre>\n", "<!--\n", "    code\n", "[a]: b\n", "```\nx\n```\n", reject})
	rapid.Check(t, func(t *rapid.T) {
		report := strings.Join(rapid.SliceOfN(before, 0, 3).Draw(t, "before"), "") + enclose(
			strings.Join(rapid.SliceOf(pieces).Draw(t, "content"), ""),
			rapid.SampledFrom([]string{"`", "~"}).Draw(t, "mark"),
			strings.Repeat(" ", rapid.IntRange(0, 3).Draw(t, "indent")),
			rapid.Bool().Draw(t, "closed"))
		if approvesAnything(report) {
			t.Fatalf("%q approves", report)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, c := range examples(f) {
		f.Add(c.Report)
	}
	f.Fuzz(func(t *testing.T, report string) {
		parsed := tags.Parse(report)
		parsed.NearMiss("REBUT", "QUESTION")
		if passed, problem := parsed.Verdict(); passed {
			assert.Equal(t, problem, "")
			assert.Assert(t, strings.Contains(report, "[VERDICT: PASS]"))
		}
		assert.Assert(t, !approvesAnything(enclose(report, "`", "", true)))
		assert.Assert(t, !approvesAnything(enclose(report, "~", "", false)))
	})
}

// hostile returns reports of the shapes that make Markdown parsers slow.
func hostile(size int) map[string]string {
	reports := map[string]string{
		"blank lines in a deep list": strings.Repeat("- ", 19) + "a" + strings.Repeat("\n", size),
		"long comment, short lines":  "<!--" + strings.Repeat("a", size/2) + strings.Repeat("\na", size/4),
		"lazy lines in a deep quote": strings.Repeat(">", 30) + strings.Repeat("a\n", size/2),
	}
	for _, unit := range []string{
		">", "- ", "* \t", "`", "[", "a\n", "a\n\n", "- a\n", "> a\n", "a\n=\n", "```\n", "[a]: b\n", "<a>\n\n",
		pass,
	} {
		reports[unit] = strings.Repeat(unit, size/len(unit))
	}
	return reports
}

// At this size a quadratic parser needs minutes, and a linear one a fraction of a second.
func TestHostileReportsAreQuick(t *testing.T) {
	for name, report := range hostile(256 << 10) {
		start := time.Now()
		passed, _ := tags.Parse(report + "\n\n" + reject).Verdict()
		assert.Check(t, !passed && time.Since(start) < 20*time.Second, "%q took %v", name, time.Since(start))
	}
}

func BenchmarkHostileReportsAtTheLimit(b *testing.B) {
	for name, report := range hostile(16 << 20) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				tags.Parse(report).Verdict()
			}
		})
	}
}
