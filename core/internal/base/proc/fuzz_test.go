package proc

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// A name comes back from the spelling that lsof gives it in a locale that prints only ASCII.
func FuzzNamesFromLsof(f *testing.F) {
	f.Add("/home/가/a b.lock")
	f.Add("\xff\x80x41")
	f.Fuzz(func(t *testing.T, name string) {
		name = strings.ReplaceAll(name, `\`, "/") // lsof's spelling of a backslash differs between its releases.
		var spelt strings.Builder
		for _, b := range []byte(name) {
			if b < 0x80 {
				spelt.WriteByte(b)
			} else {
				fmt.Fprintf(&spelt, `\x%02x`, b)
			}
		}
		assert.Equal(t, unescape(spelt.String()), name)
	})
}

// No argument of a process passes for one of its variables, and no bytes at all make the reader fail.
func FuzzProcessArguments(f *testing.F) {
	f.Add("MAM_MARK=1", "\x00\x00")
	f.Add("", "\xff\xff\xff\xff/bin/sh")
	f.Fuzz(func(t *testing.T, arguments, rest string) {
		environmentIn([]byte(rest))
		argv := append([]string{"sh"}, strings.Split(arguments, "\x00")...)
		procargs := binary.LittleEndian.AppendUint32(nil, uint32(len(argv)))
		procargs = fmt.Appendf(procargs, "/bin/sh\x00\x00\x00%s\x00A=1\x00\x00%s", strings.Join(argv, "\x00"), rest)
		assert.Assert(t, slices.Equal(environmentIn(procargs), []string{"A=1"}))
	})
}
