package soak

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	runs = flag.Int("runs", 0, "how many loop runs to make; the other soaks scale with it (default: the short form)")
	seed = flag.Uint64("seed", 1, "the first run's seed; each further run takes the next")
)

// shortRuns is the number of loop runs in the short form.
const shortRuns = 12

func TestMain(m *testing.M) {
	code := m.Run()
	fmt.Print(tally.String())
	os.Exit(code)
}

// eachSeed runs a soak's runs as parallel subtests. It makes one for every `every` loop runs, and at least one.
// A seed fixes what goes wrong in a run, but not the timing of the processes.
func eachSeed(t *testing.T, every int, run func(t *testing.T, random *rand.Rand)) {
	t.Helper()
	t.Parallel()
	count := *runs
	if count == 0 {
		count = shortRuns
	}
	for i := range max(count/every, 1) {
		seed, soak := *seed+uint64(i), t.Name()
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("to run this again: RIG_KEEP=1 go test ./tests/soak -run '^%s$' -count 5 -runs 1 -seed %d", soak, seed)
				}
			})
			run(t, rand.New(rand.NewPCG(seed, 0)))
		})
	}
}

// tally counts what really happened in the runs, so that one can see that a soak was not vacuous.
var tally counts

type counts struct {
	mu     sync.Mutex
	groups map[string]map[string]int
}

func (c *counts) Add(group, what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.groups == nil {
		c.groups = map[string]map[string]int{}
	}
	if c.groups[group] == nil {
		c.groups[group] = map[string]int{}
	}
	c.groups[group][what]++
}

func (c *counts) String() string {
	var out strings.Builder
	for _, group := range slices.Sorted(maps.Keys(c.groups)) {
		fmt.Fprintln(&out, group)
		for _, what := range slices.Sorted(maps.Keys(c.groups[group])) {
			fmt.Fprintf(&out, "%7d %s\n", c.groups[group][what], what)
		}
	}
	return out.String()
}
