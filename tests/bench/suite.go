package main

import (
	"fmt"
	"strings"

	"multi-agent-mux/tests/rig"
)

// suiteRuns counts how often a test suite runs while a reviewer rejects twice and then passes.
func suiteRuns(b bench) {
	count := func(flag string) int {
		w := rig.New(b)
		w.Create(rig.Spec{Name: "maker", Role: "creator"})
		w.Create(rig.Spec{Name: "ann", Jobs: rig.Jobs{"review#1": "reject", "review#2": "reject"}})
		w.Mam("loop", "Work.", flag, "echo >>../runs").Run().OK().Says("approved in round 3")
		return strings.Count(w.Read("../runs"), "\n")
	}
	first, final := count("--verify"), count("--verify-final")
	row("Runs of a slow test suite in a run of three rounds",
		fmt.Sprintf("%d as `verify_final`; %d as `verify`", final, first), "1", final == 1)
}
