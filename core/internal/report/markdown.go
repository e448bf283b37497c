package report

import (
	"html/template"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// markdown renders what an agent wrote. The parser knows no HTML, link or image, so those stay the text that they
// are, and nothing on the page can load or run anything.
func markdown(written string) (template.HTML, error) {
	inert := parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 1),
			util.Prioritized(parser.NewListParser(), 2),
			util.Prioritized(parser.NewListItemParser(), 3),
			util.Prioritized(parser.NewCodeBlockParser(), 4),
			util.Prioritized(parser.NewATXHeadingParser(), 5),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 6),
			util.Prioritized(parser.NewBlockquoteParser(), 7),
			util.Prioritized(parser.NewParagraphParser(), 8),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewEmphasisParser(), 2),
		),
	)
	var out strings.Builder
	renderer := goldmark.New(goldmark.WithParser(inert), goldmark.WithRendererOptions(html.WithHardWraps()))
	err := renderer.Convert([]byte(written), &out)
	// An agent's heading must not pass for one of the page's own, such as its outcome.
	lower := strings.NewReplacer("<h1>", "<h3>", "</h1>", "</h3>", "<h2>", "<h3>", "</h2>", "</h3>")
	return template.HTML(`<div class="prose">` + lower.Replace(out.String()) + "</div>"), err
}
