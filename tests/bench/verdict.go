package main

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"

	"multi-agent-mux/tests/rig"
)

// reportShapes are repeated up to the size limit. Each is the worst case for some part of the parser.
var reportShapes = []string{
	"a", "a\n", "a\r\n", "a\n\n", "- a\n", "- ", "> a\n", "```\n", "<a>\n\n", "\xffa", "-\ta", "[",
	strings.Repeat("- ", 19) + "a\n", "[VERDICT: PASS]\n", "[REBUT: %d]\n", "[FINDING: minor] a.go:%d b\n",
}

func hugeReport(b bench) {
	const end, limit = "\n\n[VERDICT: NOT PASS]\n", 16 << 20
	w := rig.New(b)
	var worst uint64
	var worstShape string
	for _, shape := range reportShapes {
		// A shell writes the report, because a child's peak memory starts at that of the process that started it.
		w.Write("shape", shape)
		const fill = `awk -v RS='\001' '{ for (i = 1; ; i++) printf $0, i }' shape | head -c "$0"; printf %s "$1"`
		w.Command("sh", "-c", "{ "+fill+"; } >report.md", fmt.Sprint(limit-len(end)), end).With("LC_ALL=C").Run().OK()
		verdict := w.Mam("verdict", "report.md")
		if said := verdict.Run().Exits(1).Says("NOT PASS"); strings.Contains(said.Stderr, "internal error") {
			b.Fatalf("%q: %s", shape, said)
		}
		peak := uint64(verdict.Cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		if runtime.GOOS == "linux" {
			peak *= 1024
		}
		if peak > worst {
			worst, worstShape = peak, shape
		}
	}
	row(fmt.Sprintf("`mam verdict` on a report of 16 MiB, the worst of %d shapes", len(reportShapes)),
		fmt.Sprintf("%s, for `%q`", mb(worst), worstShape), "100 MB", worst < 100e6)
}
