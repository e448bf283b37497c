package main

import (
	"crypto/rand"
	"fmt"
	"time"
)

const pollInterval = 20 * time.Millisecond

// check stops the agent where a test would otherwise go on from a broken stand-in.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func newUUID() string {
	b := make([]byte, 15)
	_, _ = rand.Read(b)
	digits := fmt.Sprintf("%x", b)
	return digits[:8] + "-" + digits[8:12] + "-4" + digits[12:15] + "-8" + digits[15:18] + "-" + digits[18:]
}
