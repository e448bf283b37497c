//go:build slow

package report

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// These shapes cost the parser the most.
func TestLongHostileMarkdownOfTheLargestSizeIsRendered(t *testing.T) {
	for _, unit := range []string{"- ", "> ", "*a **b ", "`a``", "1. "} {
		_, err := markdown(strings.Repeat(unit, maxReportBytes/len(unit)) + "x")
		assert.NilError(t, err)
	}
}
