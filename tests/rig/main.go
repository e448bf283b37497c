package rig

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Main runs a program that is not a test, and exits. It cleans up after a failure or a signal too.
func Main(run func(TB)) {
	p := &program{}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	go func() { p.exit(128 + int((<-signals).(syscall.Signal))) }()
	run(p)
	p.exit(0)
}

type program struct {
	mu       sync.Mutex
	cleanups []func()
	exiting  atomic.Bool
	failed   atomic.Bool
}

func (p *program) Helper()      {}
func (p *program) Failed() bool { return p.failed.Load() }

func (p *program) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (p *program) Fatalf(format string, args ...any) {
	if !p.exiting.Load() { // otherwise it is the clean-up that made the step fail
		p.failed.Store(true)
		p.Logf(format, args...)
	}
	p.exit(1)
}

func (p *program) Cleanup(cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, cleanup)
}

// exit never returns. A second caller waits for the first, but not for ever: it may be a clean-up that failed.
func (p *program) exit(code int) {
	if p.exiting.Swap(true) {
		time.Sleep(10 * time.Second)
		os.Exit(code)
	}
	p.mu.Lock()
	for _, cleanup := range slices.Backward(p.cleanups) {
		cleanup()
	}
	os.Exit(code)
}
