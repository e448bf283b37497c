package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"multi-agent-mux/tests/rig"
)

// result is one line of a benchmark in tests/agents: a real CLI, and its figures by their units.
type result struct {
	cli     string
	figures map[string]float64
}

// onRealCLIs runs a benchmark of tests/agents, after it has installed any CLI that is missing.
func (b bench) onRealCLIs(benchmark string, times int) (results []result) {
	run := func(program string, args ...string) string {
		command := exec.Command(program, args...)
		command.Dir = rig.Build(b).Checkout
		out, err := command.CombinedOutput()
		if err != nil {
			b.Fatalf("%s: %v\n%s", command, err, out)
		}
		return string(out)
	}
	run("tests/agents/install.sh")
	out := run("go", "test", "-tags=agents", "-run=^$", "-bench=^"+benchmark+"$", fmt.Sprintf("-benchtime=%dx", times),
		"-timeout=30m", "./tests/agents")
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) < 4 || !strings.HasPrefix(line, benchmark+"/") {
			continue
		}
		found := result{figures: map[string]float64{}}
		found.cli, _, _ = strings.Cut(strings.TrimPrefix(fields[0], benchmark+"/"), "-")
		for i := 2; i+1 < len(fields); i += 2 {
			found.figures[fields[i+1]], _ = strconv.ParseFloat(fields[i], 64)
		}
		results = append(results, found)
	}
	if len(results) == 0 {
		b.Fatalf("%s has measured nothing:\n%s", benchmark, out)
	}
	return results
}

// figure fails the measure if the benchmark has no such unit, which would otherwise pass for zero.
func (b bench) figure(of result, unit string) float64 {
	figure, found := of.figures[unit]
	if !found {
		b.Fatalf("no %s were measured for %s", unit, of.cli)
	}
	return figure
}

func paidTurns(b bench) {
	results := b.onRealCLIs("BenchmarkFirstLoop", 1)
	count := func(measure, unit string, goal float64) {
		var each []string
		for _, r := range results {
			each = append(each, fmt.Sprintf("%s %.0f", r.cli, b.figure(r, unit)))
		}
		worst := slices.MaxFunc(results, func(x, y result) int { return cmp.Compare(x.figures[unit], y.figures[unit]) })
		row(measure, strings.Join(each, ", "), fmt.Sprint(goal), worst.figures[unit] <= goal)
	}
	count("Paid turns that do no work in a first `mam up` and a clean loop", "idle-turns", 0)
	count("Model requests that a creator's job spends on the protocol", "protocol-requests", 1)
}

func realHandOff(b bench) {
	const goal = 50
	for _, r := range b.onRealCLIs("BenchmarkHandOff", 40) {
		mam, bare := b.figure(r, "mam-ms"), b.figure(r, "bare-ms")
		row("A hand-off to the real "+r.cli,
			fmt.Sprintf("%.0f ms; a bare paste %.0f ms, so %.0f ms more", mam, bare, mam-bare),
			fmt.Sprintf("%d ms more", goal), mam-bare <= goal)
	}
}

func realReviewStart(b bench) {
	const goal = 1.3
	for _, r := range b.onRealCLIs("BenchmarkReviewStart", 10) {
		mam, bare := b.figure(r, "mam-ms"), b.figure(r, "bare-ms")
		row("From `mam review --with "+r.cli+"` to the model's first request",
			fmt.Sprintf("%.0f ms; the bare CLI %.0f ms, so %.2f times", mam, bare, mam/bare),
			fmt.Sprintf("%.1f times", goal), mam/bare <= goal)
	}
}
