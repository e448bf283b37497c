// Package runs tests what only the Go runner does: checkpoints, verify, questions, detaching and `mam review`.
package runs
