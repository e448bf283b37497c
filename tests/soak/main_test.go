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
	runs = flag.Int("runs", 0, "how many runs to make at least; resets and races come on top (default: the short form)")
	seed = flag.Uint64("seed", 1, "the first world's seed; each further world of a soak takes the next")
)

// runsGroup is the part of the tally that counts towards -runs.
const runsGroup = "Runs"

func TestMain(m *testing.M) {
	code := m.Run()
	fmt.Print(tally.String())
	os.Exit(code)
}

// size is how many worlds a soak makes in the short form, and for each 1,000 of -runs.
type size struct{ short, per1000 int }

// eachSeed plays a soak's worlds as parallel subtests. A seed fixes what goes wrong in one, but not the timing of the
// processes.
func eachSeed(t *testing.T, worlds size, play func(t *testing.T, random *rand.Rand)) {
	t.Helper()
	t.Parallel()
	count := worlds.short
	if *runs > 0 {
		count = (*runs*worlds.per1000 + 999) / 1000
	}
	for i := range count {
		seed, soak := *seed+uint64(i), t.Name()
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() { // The log comes only when the whole soak has ended.
					fmt.Printf("%s failed; to run it again: RIG_KEEP=1 go test ./tests/soak -run '^%s$' -count 5 "+
						"-runs 1 -seed %d\n", t.Name(), soak, seed)
				}
			})
			play(t, rand.New(rand.NewPCG(seed, 0)))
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
		total := 0
		for _, count := range c.groups[group] {
			total += count
		}
		fmt.Fprintf(&out, "%s (%d)\n", group, total)
		for _, what := range slices.Sorted(maps.Keys(c.groups[group])) {
			fmt.Fprintf(&out, "%7d %s\n", c.groups[group][what], what)
		}
	}
	return out.String()
}
