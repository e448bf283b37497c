package tags

import (
	"bytes"
	"slices"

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
	indentedCode
	quoted
	inHTML
	// disputed lines are fenced or not, depending on whether HTML hides the fence marks before them.
	disputed
)

// maxDepth bounds the work per line. A quote counts as one level, and a list as two: itself and its item.
const maxDepth = 40

// blockReader tells the place of each line in turn. It calls goldmark's block parsers itself, because goldmark's
// Parse needs memory for every line, and its tree does not say whether a fence was closed.
type blockReader struct {
	parsers []parser.BlockParser
	source  text.Reader
	context parser.Context
	root    ast.Node

	place      place
	openFences int
	tooDeep    bool
}

func newBlockReader(source string, more ...parser.BlockParser) *blockReader {
	parsers := append([]parser.BlockParser{
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(),
		parser.NewListItemParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
		parser.NewBlockquoteParser(),
	}, more...)
	return &blockReader{
		parsers: append(parsers, parser.NewCodeBlockParser(), parser.NewParagraphParser()),
		source:  text.NewReader(util.StringToReadOnlyBytes(source)),
		context: parser.NewContext(),
		root:    ast.NewDocument(),
	}
}

// next follows CommonMark's steps for a line: continue the open blocks, open new ones, and close the rest.
func (r *blockReader) next() place {
	defer r.source.AdvanceLine()
	r.place = prose
	open := r.context.OpenedBlocks()
	parent, continued := r.root, 0
	for _, block := range open {
		state := r.continueBlock(block)
		if state&parser.Continue == 0 {
			break
		}
		if state&parser.HasChildren == 0 {
			return r.place
		}
		parent, continued = block.Node, continued+1
	}
	inParagraph := len(open) > 0 && ast.IsParagraph(open[len(open)-1].Node)
	r.openBlocks(parent, inParagraph)
	opened := r.context.OpenedBlocks()[len(open):]
	if rest, _ := r.source.PeekLine(); inParagraph && len(opened) == 0 && !util.IsBlank(rest) {
		// A paragraph runs on, even over a line that lacks the ">" of its quote.
		if slices.ContainsFunc(open, func(b parser.Block) bool { return b.Node.Kind() == ast.KindBlockquote }) {
			r.place = quoted
		}
		return r.place
	}
	r.context.SetOpenedBlocks(append(r.context.OpenedBlocks()[:continued], opened...))
	return r.place
}

func (r *blockReader) continueBlock(block parser.Block) parser.State {
	if ast.IsParagraph(block.Node) {
		return parser.Close
	}
	state := block.Parser.Continue(block.Node, r.source, r.context)
	if state&parser.Continue != 0 {
		r.enter(block.Node)
	} else if block.Node.Kind() == ast.KindFencedCodeBlock {
		r.place, r.openFences = fenced, r.openFences-1
	}
	// The parsers look back at no more than a block's first two lines.
	if block.Node.Lines().Len() > 2 {
		block.Node.Lines().SetSliced(0, 2)
	}
	return state
}

func (r *blockReader) openBlocks(parent ast.Node, inParagraph bool) {
	for depth := depthOf(parent); ; depth++ {
		block, state := r.openBlock(parent, inParagraph)
		if block.Node == nil {
			return
		}
		parent.RemoveChildren(parent)
		parent.AppendChild(parent, block.Node)
		r.context.SetOpenedBlocks(append(r.context.OpenedBlocks(), block))
		if r.enter(block.Node); r.place == fenced {
			r.openFences++
		}
		if r.tooDeep = depth > maxDepth; r.tooDeep || state&parser.HasChildren == 0 {
			return
		}
		parent, inParagraph = block.Node, false
	}
}

// openBlock returns the block that starts at the reader's position, if any does.
func (r *blockReader) openBlock(parent ast.Node, inParagraph bool) (parser.Block, parser.State) {
	rest, _ := r.source.PeekLine()
	if util.IsBlank(rest) {
		return parser.Block{}, parser.NoChildren
	}
	indent, offset := util.IndentWidth(rest, r.source.LineOffset())
	r.context.SetBlockIndent(indent)
	r.context.SetBlockOffset(offset)
	for _, candidate := range r.parsers {
		triggers := candidate.Trigger()
		if triggers != nil && bytes.IndexByte(triggers, rest[offset]) < 0 ||
			inParagraph && !candidate.CanInterruptParagraph() || indent > 3 && !candidate.CanAcceptIndentedLine() {
			continue
		}
		if node, state := candidate.Open(parent, r.source, r.context); node != nil {
			return parser.Block{Node: node, Parser: candidate}, state
		}
	}
	return parser.Block{}, parser.NoChildren
}

// enter notes that the current line belongs to the block.
func (r *blockReader) enter(block ast.Node) {
	switch block.Kind() {
	case ast.KindFencedCodeBlock:
		r.place = fenced
	case ast.KindCodeBlock:
		r.place = indentedCode
	case ast.KindHTMLBlock:
		r.place = inHTML
	case ast.KindBlockquote:
		r.place = quoted
	}
}

func depthOf(node ast.Node) (depth int) {
	for ; node.Parent() != nil; node = node.Parent() {
		depth++
	}
	return depth
}
