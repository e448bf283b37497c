package view

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"gotest.tools/v3/assert"
)

func TestFrameAfterASuspensionErasesNothing(t *testing.T) {
	const late = 100 * time.Millisecond
	for name, c := range map[string]struct {
		gap       time.Duration
		continued func(send func())
		erases    bool
	}{
		"no suspension":            {0, func(func()) {}, true},
		"a slow machine":           {time.Minute, func(func()) {}, true},
		"SIGCONT before the frame": {0, func(send func()) { send() }, false},
		"SIGCONT after the frame":  {time.Minute, func(send func()) { time.AfterFunc(late, send) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := os.Create(t.TempDir() + "/terminal")
			assert.NilError(t, err)
			defer out.Close()
			s := &Screen{
				out: out, drawn: []string{"a board"}, pending: []byte("a line\n"),
				awake: time.Now().Add(-c.gap), continued: make(chan os.Signal, 1),
			}
			c.continued(func() { s.continued <- syscall.SIGCONT })
			s.draw(true)
			frame, err := os.ReadFile(out.Name())
			assert.NilError(t, err)
			assert.Assert(t, strings.HasSuffix(string(frame), "a line\n"), "%q", frame)
			assert.Equal(t, strings.Contains(string(frame), ansi.EraseScreenBelow), c.erases)
		})
	}
}
