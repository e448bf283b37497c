package present

import (
	"cmp"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/view"
)

// table aligns rows of cells. An empty cell shows as "-".
func table(rows [][]string) string {
	var columns []view.Column
	for _, row := range rows {
		for i, cell := range row {
			if i == len(columns) {
				columns = append(columns, view.Column{})
			}
			columns[i].Cells = append(columns[i].Cells, cmp.Or(text.Line(cell, 200), "-"))
		}
	}
	return strings.Join(view.Table(columns), "\n")
}
