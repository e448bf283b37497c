package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// Programs are the checkout and what was built from it.
type Programs struct{ Checkout, Mam, ScriptedAgent, HerdrStandIn string }

// Build builds mam as it is shipped, the scripted agent and the stand-in for herdr, once per process.
func Build(t TB) Programs {
	t.Helper()
	programs, err := buildOnce()
	if err != nil {
		t.Fatalf("build: %v", err)
	}
	return programs
}

var buildOnce = sync.OnceValues(func() (Programs, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return Programs{}, err
	}
	checkout := filepath.Dir(string(module))
	dir := filepath.Join(checkout, ".cache", "rig")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Programs{}, err
	}
	// Test packages run side by side. The first builds, and the others find the programs up to date.
	held, err := lockPath(dir)
	if err != nil {
		return Programs{}, err
	}
	defer held.Close()
	build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-tags=urfave_cli_no_docs", "-ldflags=-s -w",
		"-o", dir, "./core/cmd/mam", "./tests/cmd/...")
	build.Dir, build.Env = checkout, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return Programs{}, fmt.Errorf("%w\n%s", err, out)
	}
	return Programs{
		checkout, filepath.Join(dir, "mam"), filepath.Join(dir, "scripted-agent"), filepath.Join(dir, "herdr-standin"),
	}, nil
})

// lockPath waits for a lock that lasts until the file is closed.
func lockPath(path string) (*os.File, error) {
	held, err := os.Open(path)
	for err == nil && errors.Is(syscall.Flock(int(held.Fd()), syscall.LOCK_EX), syscall.EINTR) {
	}
	return held, err
}
