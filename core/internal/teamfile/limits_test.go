package teamfile

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

// sharing is a file whose agents all use the first one's list.
func sharing(agents, items int, item string) string {
	file := "agents:\n  - {name: a, kind: claude, role: reviewer, allow: &all [" +
		strings.Repeat(item+",", items) + "]}\n"
	for i := range agents - 1 {
		file += fmt.Sprintf("  - {name: a%d, kind: claude, role: reviewer, allow: *all}\n", i)
	}
	return file
}

func TestAliasesCountTowardsTheLimits(t *testing.T) {
	start := time.Now()
	for _, file := range []string{sharing(10, 90, "ls"), sharing(10, 1, strings.Repeat("x", maxBytes/100))} {
		_, err := parse(file, "/")
		assert.NilError(t, err)
	}
	for _, file := range []string{
		sharing(1000, 3000, "ls"), sharing(10, 991, "ls"), sharing(10, 1, strings.Repeat("x", maxBytes/10)),
		sharing(1, 100_000, "a!"),
	} {
		_, err := parse(file, "/")
		assert.ErrorContains(t, err, "over the limit of 10,000 keys and values or 1 MiB")
		assert.Assert(t, !strings.Contains(err.Error(), "\n"), err)
	}
	assert.Assert(t, time.Since(start) < 20*time.Second)
}
