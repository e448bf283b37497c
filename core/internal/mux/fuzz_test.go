package mux_test

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

// What was typed is told from a dim suggestion in every colour, whatever was drawn before it.
func FuzzSolidText(f *testing.F) {
	f.Add("\x1b[2m", "go on", byte(2), byte(22))
	f.Add("\x1b[38;5", "가 [2m", byte(0), byte(2))
	f.Fuzz(func(t *testing.T, before, typed string, red, green byte) {
		mux.Screen{Styled: before}.Solid()
		typed = text.Line(typed, 80)
		styled := fmt.Sprintf("\x1b[38;2;%d;%d;2m%s\x1b[2;48;5;%[1]dma suggestion\x1b[0m!", red, green, typed)
		assert.Equal(t, mux.Screen{Styled: styled}.Solid(), typed+"!")
	})
}
