// Package tasks splits Markdown into tasks: those of a backlog, or the steps of a plan.
package tasks

import (
	"errors"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"

	"multi-agent-mux/core/internal/base/text"
)

var (
	frontMatter = text.Pattern(`^---\n[\w-]+:.*\n(?:.*\n)*?---\n`)
	// tooDeep finds the nesting on which the Markdown library would spend minutes.
	tooDeep       = text.Pattern(`(?m)^(?:[ \t]*(?:[-*+][ \t]|\d+[.)][ \t]|>)){40}`)
	itemMarker    = text.Pattern(`^ *(?:[-*+]|\d+[.)])[ \t]*`)
	sectionMarker = text.Pattern(`^ *##(?:[ \t]+|\n|$)`)
	checkbox      = text.Pattern(`^\[([ xX]?)\](?:\s+|$)`)
	// onlyTickedItems matches a section such as "Done", which has nothing under its heading but ticked items.
	onlyTickedItems = text.Pattern(`^.*(\n\s*[-*+] \[[xX]\] .*)+\s*$`)
)

// block is a top-level block of the document. The items of a list count one by one.
type block struct {
	ast.Node
	// source has the block's lines, up to the next block.
	source string
}

// Parse returns each `##` section, or if there is none, each top-level list item with what is indented under it.
// Those that are ticked, as in "- [x] text", are only counted. The lines of markdown end in LF.
func Parse(markdown string) (open []string, ticked int, err error) {
	if tooDeep().MatchString(markdown) {
		return nil, 0, errors.New("its lists or quotes are nested more than 40 deep; flatten them")
	}
	blocks := topLevel(frontMatter().ReplaceAllString(markdown, ""))
	found := items(blocks)
	if slices.ContainsFunc(blocks, block.opensSection) {
		found = sections(blocks)
	}
	for _, task := range found {
		box := checkbox().FindStringSubmatch(task)
		if box != nil && strings.EqualFold(box[1], "x") {
			ticked++
		} else if task = strings.TrimSpace(checkbox().ReplaceAllString(task, "")); task != "" {
			open = append(open, task)
		}
	}
	return open, ticked, nil
}

// Title is the first line of a task, without the marks of a heading.
func Title(task string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
	if marks, words, spaced := strings.Cut(line, " "); spaced && strings.Trim(marks, "#") == "" {
		line = words
	}
	return strings.TrimSpace(line)
}

func topLevel(markdown string) (blocks []block) {
	// Only blocks matter here, so the parser gets no inline parsers.
	reader := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	for node := reader.Parse(source.NewReader([]byte(markdown))).FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() != ast.KindList {
			blocks = append(blocks, block{Node: node})
			continue
		}
		for item := node.FirstChild(); item != nil; item = item.NextSibling() {
			blocks = append(blocks, block{Node: item})
		}
	}
	for i, found := range slices.Backward(blocks) {
		start := strings.LastIndexByte(markdown[:min(max(found.Pos(), 0), len(markdown))], '\n') + 1
		markdown, blocks[i].source = markdown[:start], markdown[start:]
	}
	return blocks
}

// opensSection leaves out an underlined heading, which people use as a title.
func (b block) opensSection() bool {
	return b.Kind() == ast.KindHeading && sectionMarker().MatchString(b.source)
}

// isAside is true of a rule and of a comment. People put those between tasks, and that must not change the one above.
func (b block) isAside() bool {
	isComment := b.Kind() == ast.KindHTMLBlock && strings.HasPrefix(strings.TrimSpace(b.source), "<!--")
	return isComment || b.Kind() == ast.KindThematicBreak
}

func sections(blocks []block) (found []string) {
	inside := false
	for _, b := range blocks {
		switch heading, isHeading := b.Node.(*ast.Heading); {
		case b.opensSection():
			found, inside = append(found, sectionMarker().ReplaceAllString(b.source, "")), true
		case isHeading && heading.Level == 1:
			inside = false
		case inside && !b.isAside():
			found[len(found)-1] += b.source
		}
	}
	for i, section := range found {
		if onlyTickedItems().MatchString(section) {
			found[i] = "[x] " + section
		}
	}
	return found
}

// items goes by the indent that people see. Markdown wants three spaces under "1.", and many give it two.
func items(blocks []block) (found []string) {
	var first *block
	for _, b := range blocks {
		switch {
		case first != nil && indentOf(b.source) > indentOf(first.source):
			found[len(found)-1] += b.source
		case b.Kind() == ast.KindListItem:
			found, first = append(found, b.source), &b
		default:
			first = nil
		}
	}
	for i, item := range found {
		found[i] = withoutMarker(item)
	}
	return found
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// withoutMarker also removes the indent that the lines under the marker share, so that "-" and "10." read alike.
func withoutMarker(item string) string {
	lines := strings.Split(itemMarker().ReplaceAllString(item, ""), "\n")
	shared := len(item)
	for _, line := range lines[1:] {
		if strings.TrimSpace(line) != "" {
			shared = min(shared, indentOf(line))
		}
	}
	for i, line := range lines[1:] {
		lines[i+1] = line[min(shared, len(line)):]
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
