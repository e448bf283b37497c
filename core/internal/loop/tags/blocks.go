package tags

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// place is the kind of Markdown block that a line belongs to.
type place uint8

const (
	prose place = iota
	fenced
	quoted
	inHTML
	// disputed lines are fenced or not, depending on whether HTML hides the fence marks before them.
	disputed
)

// maxDepth bounds the work per line, which goldmark repeats for each open quote, list and list item.
const maxDepth = 40

// layout is the block structure of a report.
type layout struct {
	places             []place
	openFences         int
	tooDeep, foundHTML bool
}

// readLayout places each of the source's lines. To CommonMark a fence mark right below <details> is HTML, and to its
// writer it is a fence, so a report with HTML is read both ways and only what holds in both counts.
func readLayout(source []byte, lines int) *layout {
	strict := readBlocks(source, lines, parser.NewHTMLBlockParser())
	if !strict.foundHTML {
		return strict
	}
	plain := readBlocks(source, lines)
	strict.openFences += plain.openFences
	strict.tooDeep = strict.tooDeep || plain.tooDeep
	for i, other := range plain.places {
		if strict.places[i] == inHTML && other == fenced {
			strict.places[i] = fenced
		} else if strict.places[i] != inHTML && strict.places[i] != other {
			strict.places[i] = disputed
		}
	}
	return strict
}

func readBlocks(source []byte, lines int, more ...parser.BlockParser) *layout {
	found := &layout{places: make([]place, lines+1)}
	order := append([]parser.BlockParser{
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
		parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(),
	}, more...)
	var recorders []util.PrioritizedValue
	for priority, block := range append(order, parser.NewParagraphParser()) {
		recorders = append(recorders, util.Prioritized(recorder{block, found}, priority))
	}
	parser.NewParser(parser.WithBlockParsers(recorders...)).Parse(text.NewReader(source))
	return found
}

// recorder notes which lines a block parser takes. goldmark's tree cannot say: it keeps no fence marks, nor whether
// a fence was closed. The tree is therefore cut down as it grows, to the little that the parsers look back at.
type recorder struct {
	parser.BlockParser
	*layout
}

func (r recorder) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	if r.tooDeep = r.tooDeep || len(context.OpenedBlocks()) > maxDepth; r.tooDeep {
		return nil, parser.NoChildren
	}
	if parent.ChildCount() > 2 {
		parent.RemoveChild(parent, parent.FirstChild())
	}
	line, _ := reader.Position()
	node, state := r.BlockParser.Open(parent, reader, context)
	if node != nil {
		r.record(line, node, parent)
		if node.Kind() == ast.KindFencedCodeBlock {
			r.openFences++
		}
	}
	return node, state
}

func (r recorder) Continue(node ast.Node, reader text.Reader, context parser.Context) parser.State {
	line, _ := reader.Position()
	state := r.BlockParser.Continue(node, reader, context)
	closed := state&parser.Continue == 0
	if closed && node.Kind() == ast.KindFencedCodeBlock {
		r.openFences--
		r.places[line] = fenced
	} else if !closed {
		r.record(line, node, node.Parent())
	}
	if node.Lines().Len() > 2 {
		node.Lines().SetSliced(0, 2)
	}
	return state
}

func (r recorder) record(line int, node, parent ast.Node) {
	switch node.Kind() {
	case ast.KindFencedCodeBlock:
		r.places[line] = fenced
	case ast.KindHTMLBlock:
		r.places[line], r.foundHTML = inHTML, true
	case ast.KindBlockquote:
		r.places[line] = quoted
	case ast.KindParagraph: // a quoted paragraph runs on over lines that have no ">"
		for ; parent != nil; parent = parent.Parent() {
			if parent.Kind() == ast.KindBlockquote {
				r.places[line] = quoted
			}
		}
	}
}
