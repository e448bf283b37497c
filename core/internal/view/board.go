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
	columns  []column
	rows     []row
}

type column struct {
	name string
	// A number is aligned to the right, and an optional column goes first where there is no room.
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
	gap           = 2
	narrowestName = 12
	// widestProse keeps the board from being wrapped by every change of a wide window.
	widestProse = 100
)

// Lines fits the board into a window. Where that is too low, the calls for a person are the last to go.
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
	heading := row{agent: "AGENT"}
	for _, c := range b.columns {
		heading.cells = append(heading.cells, cell{c.name, faint})
	}
	rows := append([]row{heading}, b.rows...)
	nameWidth, widths := b.measure(rows, width)
	lines := []string{""}
	for i, r := range rows {
		mark, name := cell{words: " "}, cell{words: text.Line(r.agent, 200)}
		switch {
		case i == 0:
			name.style = faint
		case r.blocked != "":
			mark, name.style = cell{"!", urgent}, urgent
		case r.working:
			mark, name.style = cell{">", active}, strong
		}
		// Names differ at their ends: the default is folder, role and kind.
		for whole, cut := name.words, 1; ansi.StringWidth(name.words) > nameWidth; cut++ {
			name.words = ansi.TruncateLeft(whole, cut, "…")
		}
		line := paint(mark) + " " + paint(name) + padding(name.words, nameWidth)
		for at, c := range r.cells {
			switch c.words = text.Line(c.words, 40); {
			case widths[at] == 0:
			case b.columns[at].number:
				line += padding(c.words, gap+widths[at]) + paint(c)
			default:
				line += padding("", gap) + paint(c) + padding(c.words, widths[at])
			}
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}

// measure gives the width of the names and of each other column, which is 0 for one that is left out.
func (b Board) measure(rows []row, width int) (nameWidth int, widths []int) {
	widths = make([]int, len(b.columns))
	for _, r := range rows {
		nameWidth = max(nameWidth, ansi.StringWidth(text.Line(r.agent, 200)))
		for at, c := range r.cells {
			widths[at] = max(widths[at], ansi.StringWidth(text.Line(c.words, 40)))
		}
	}
	room := width - len("> ")
	for _, taken := range widths {
		room -= gap + taken
	}
	for at, c := range b.columns {
		empty := !slices.ContainsFunc(b.rows, func(r row) bool { return r.cells[at].words != "" })
		if empty && (c.optional || c.number) || c.optional && room < nameWidth {
			room, widths[at] = room+gap+widths[at], 0
		}
	}
	return min(nameWidth, max(room, narrowestName)), widths
}

func padding(words string, width int) string {
	return strings.Repeat(" ", max(0, width-ansi.StringWidth(words)))
}
