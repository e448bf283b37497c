package view

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// gap is the room between two columns.
const gap = 2

// Column is the cells of one column of a table, from the top. A cell is one line, and may have colours.
// All columns of a table have as many cells.
type Column struct {
	Cells []string
	// AlignRight is for numbers.
	AlignRight bool
}

func (c Column) width() (widest int) {
	for _, cell := range c.Cells {
		widest = max(widest, ansi.StringWidth(cell))
	}
	return widest
}

// Table returns the lines of columns that stand side by side. It does without lipgloss, whose import alone makes
// every start of mam in a pane run `tmux info`.
func Table(columns []Column) []string {
	var lines []string
	for _, column := range columns {
		width := column.width()
		for i, cell := range column.Cells {
			if i == len(lines) {
				lines = append(lines, "")
			}
			if padding := strings.Repeat(" ", width-ansi.StringWidth(cell)); column.AlignRight {
				cell = padding + cell
			} else {
				cell += padding
			}
			lines[i] += cell + strings.Repeat(" ", gap)
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}
