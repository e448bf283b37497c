package rig

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Result is how a command ended. Its checks fail the test, and return the result for the next check.
type Result struct {
	// Code is -1 after death by a signal.
	Code           int
	Stdout, Stderr string
	Took           time.Duration
	argv           []string
	t              TB
}

func (r Result) String() string {
	return fmt.Sprintf("%.200q exited with %d\n--- stdout\n%.4000s--- stderr\n%.4000s", r.argv, r.Code, r.Stdout,
		r.Stderr)
}

// OK wants exit code 0.
func (r Result) OK() Result {
	r.t.Helper()
	return r.Exits(0)
}

// Exits wants an exit code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit code %d: %s", code, r)
	}
	return r
}

// Says wants each of the phrases, on either stream.
func (r Result) Says(phrases ...string) Result {
	r.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(r.Stdout+r.Stderr, phrase) {
			r.t.Fatalf("want %q in the output: %s", phrase, r)
		}
	}
	return r
}

// JSON decodes standard output.
func (r Result) JSON(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), into); err != nil {
		r.t.Fatalf("%v: %s", err, r)
	}
}
