// Command bench measures MAM's own share of a run, each figure beside its yardstick from the same minute.
//
// Arguments name the measures to take; the default is all. RALPHEX_BIN names a ralphex to compare the loop with.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"multi-agent-mux/tests/rig"
)

var measures = []struct {
	name string
	take func(bench)
}{
	{"submit", submit}, {"loop", wholeRuns}, {"fan-out", fanOut}, {"status", status},
	{"snapshot", snapshot}, {"waiting", waiting}, {"diff", hugeDiff}, {"transcript", hugeTranscript},
	{"briefs", briefGrowth}, {"words", reviewTokens},
	{"verdict", hugeReport}, {"suite", suiteRuns},
	{"worktrees", worktreeRuns}, {"history", history},
	{"turns", paidTurns}, {"hand-off", realHandOff}, {"review-start", realReviewStart},
}

// bench makes worlds that end with their measure, so that none slows the next.
type bench struct {
	rig.TB
	programs string
	cleanups *[]func()
}

func (b bench) Cleanup(cleanup func()) { *b.cleanups = append(*b.cleanups, cleanup) }

func (b bench) clean() {
	for _, cleanup := range slices.Backward(*b.cleanups) {
		cleanup()
	}
	*b.cleanups = nil
}

func (b bench) program(name string) string { return filepath.Join(b.programs, name) }

// start creates an instant agent.
func (b bench) start(w *rig.World, name, role string, args ...string) {
	flags := []string{
		"create", "--agent", "custom", "--session", name, "--role", role, "--no-onboard", "--command",
		"exec " + b.program("instant"), "--",
	}
	w.Mam(append(flags, args...)...).Run().OK()
}

func main() {
	rig.Main(func(t rig.TB) {
		b := bench{t, buildPrograms(t), new([]func())}
		t.Cleanup(b.clean)
		fmt.Printf("%s/%s, %d cores. Real model turns take minutes: these figures are only MAM's own share.\n\n",
			runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
		fmt.Print("| Measure | Result | Goal | Reached |\n|---|---|---|---|\n")
		for _, measure := range measures {
			if len(os.Args) == 1 || slices.Contains(os.Args, measure.name) {
				measure.take(b)
				b.clean()
			}
		}
	})
}

func buildPrograms(t rig.TB) string {
	dir, err := os.MkdirTemp("/tmp", "mam-bench")
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-ldflags=-s -w", "-o", dir, "./instant",
		"./nothing", "./peer")
	build.Dir, build.Env = filepath.Join(rig.Build(t).Checkout, "tests", "bench"), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir
}

// row prints a line of the table.
func row(measure, result, goal string, reached bool) {
	fmt.Printf("| %s |\n",
		strings.Join([]string{measure, result, goal, map[bool]string{true: "yes", false: "no"}[reached]}, " | "))
}
