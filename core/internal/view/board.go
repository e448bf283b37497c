package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"multi-agent-mux/core/internal/base/text"
)

// style is a parameter of the terminal's SGR sequence. The 16 basic colours follow the user's theme.
type style string

const (
	plain  style = ""
	strong style = "1"
	faint  style = "2"
	bad    style = "1;31"
	good   style = "1;32"
	active style = "36"
	alarm  style = "1;30;43"
	urgent style = "1;33"
)

type cell struct {
	words string
	style style
}

// Board is a heading, a table with a row per agent, and a call for each agent that needs a person.
type Board struct {
	title    cell
	facts    []string
	subtitle string
	// notes are further lines of the heading.
	notes   []string
	columns []column
	rows    []row
}

type column struct {
	name string
	// A number is aligned to the right, and an optional column is dropped where there is no room.
	number, optional bool
}

type row struct {
	agent   string
	working bool
	// blocked is what the agent asks of a person.
	blocked string
	cells   []cell
}

const (
	narrowestName = 12
	// widestProse keeps the board from being wrapped by every change of a wide window.
	widestProse = 100
)

// Under returns the board with more lines in its heading.
func (b Board) Under(notes []string) Board {
	b.notes = slices.Concat(b.notes, notes)
	return b
}

// Lines fits the board into a window. In a low one, the table gives way to the lines that ask for a person.
func (b Board) Lines(width, height int, colour bool) []string {
	paint := func(c cell) string {
		if !colour || c.style == plain || c.words == "" {
			return c.words
		}
		return "\x1b[" + string(c.style) + "m" + c.words + ansi.ResetStyle
	}
	prose := func(c cell) string {
		return paint(cell{ansi.Truncate(text.Line(c.words, widestProse), min(width, widestProse), "…"), c.style})
	}
	head := []string{strings.TrimRight(prose(b.title)+"  "+prose(cell{strings.Join(b.facts, " · "), faint}), " ")}
	if b.subtitle != "" {
		head = append(head, prose(cell{b.subtitle, plain}))
	}
	for _, note := range b.notes {
		head = append(head, prose(cell{note, plain}))
	}
	var calls []string
	for _, r := range b.rows {
		if r.blocked != "" {
			calls = append(calls, "", prose(cell{"! " + r.agent + " needs a person: " + r.blocked, alarm}))
			command := "  " + text.ShellCommand("mam", "attach", text.Line(r.agent, 200))
			for part := range strings.SplitSeq(ansi.Hardwrap(command, width, true), "\n") {
				calls = append(calls, paint(cell{part, strong}))
			}
		}
	}
	table := b.table(width, paint)
	if room := height - len(head) - len(calls); room < 4 {
		table = nil
	} else if len(table) > room {
		table = append(table[:room-1], paint(cell{fmt.Sprintf("  and %d more", len(table)-room+1), faint}))
	}
	lines := slices.Concat(head, table, calls)
	lines = lines[:max(0, min(len(lines), height))]
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, width, "…")
	}
	return lines
}

func (b Board) table(width int, paint func(cell) string) []string {
	if len(b.rows) == 0 {
		return nil
	}
	var columns []Column
	room := width - len("> ")
	for at, c := range b.columns {
		cells := []string{paint(cell{c.name, faint})}
		for _, r := range b.rows {
			cells = append(cells, paint(cell{text.Line(r.cells[at].words, 40), r.cells[at].style}))
		}
		columns = append(columns, Column{cells, c.number})
		room -= gap + columns[at].width()
	}
	nameWidth := len("AGENT")
	for _, r := range b.rows {
		nameWidth = max(nameWidth, ansi.StringWidth(text.Line(r.agent, 200)))
	}
	var shown []Column
	for at, c := range b.columns {
		empty := !slices.ContainsFunc(b.rows, func(r row) bool { return r.cells[at].words != "" })
		if empty && (c.optional || c.number) || c.optional && room < nameWidth {
			room += gap + columns[at].width()
		} else {
			shown = append(shown, columns[at])
		}
	}
	names := b.names(max(room, narrowestName), paint)
	return append([]string{""}, Table(append([]Column{names}, shown...))...)
}

// names is the first column, with a mark before each agent that works or needs a person.
func (b Board) names(width int, paint func(cell) string) Column {
	cells := []string{"  " + paint(cell{"AGENT", faint})}
	for _, r := range b.rows {
		mark, name := cell{words: " "}, cell{words: text.Line(r.agent, 200)}
		switch {
		case r.blocked != "":
			mark, name.style = cell{"!", urgent}, urgent
		case r.working:
			mark, name.style = cell{">", active}, strong
		}
		// A name loses its start, because default names begin with the same folder and differ at their ends.
		for whole, cut := name.words, 1; ansi.StringWidth(name.words) > width; cut++ {
			name.words = ansi.TruncateLeft(whole, cut, "…")
		}
		cells = append(cells, paint(mark)+" "+paint(name))
	}
	return Column{Cells: cells}
}
