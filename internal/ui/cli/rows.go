package cli

import (
	"cmp"
	"strings"

	"github.com/mattn/go-runewidth"
)

// row is a line of a table whose rows are all known before it is printed.
type row struct {
	cells  []string
	colour colour
	// remark goes on lines of its own below.
	remark string
}

// printRows takes the header as the first row. An empty cell shows as a dash, so that a script can split each line.
func printRows(to *screen, rows []row) {
	widths := make([]int, len(rows[0].cells))
	for _, each := range rows {
		for i, cell := range each.cells {
			each.cells[i] = cmp.Or((&screen{}).clip(0, cell), "-")
			widths[i] = max(widths[i], runewidth.StringWidth(each.cells[i]))
		}
	}
	for _, each := range rows {
		var line strings.Builder
		for i, cell := range each.cells {
			line.WriteString(runewidth.FillRight(cell, widths[i]) + columnGap)
		}
		to.printf("%s\n", to.paint(each.colour, strings.TrimRight(line.String(), " ")))
		if each.remark != "" {
			to.hang("    ", each.colour, each.remark)
		}
	}
}
