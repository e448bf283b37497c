// Command scripted-agent stands in for an agent CLI: a small TUI whose turns are shell snippets (see rig/script).
// Given --session-id or --resume it also gives Claude Code's signals.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"multi-agent-mux/tests/rig/script"
)

// agent is touched by the main goroutine alone. Others post functions to it.
type agent struct {
	files  script.Files
	script script.Script
	claude *claude
	posted chan func()

	history  []string
	input    string
	queue    []string
	pastedAt time.Time
	dialog   *dialog
	deaf     bool
	frozen   bool
	quitting bool

	turn       *turn
	background map[*os.Process]bool
	restore    func()
}

func main() {
	if len(os.Args) == 2 && os.Args[1] == "--version" {
		fmt.Println("0.0.0 (scripted agent)")
		return
	}
	a := &agent{
		files:      script.Files{Dir: os.Getenv(script.DirVariable), Session: os.Getenv("MAM_SESSION")},
		posted:     make(chan func()),
		background: map[*os.Process]bool{},
	}
	if err := a.start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	for {
		a.settle()
		(<-a.posted)()
	}
}

func (a *agent) start() (err error) {
	if a.files.Dir == "" {
		return fmt.Errorf("%s is not set", script.DirVariable)
	}
	a.script = a.files.Load()
	dir, _ := os.Getwd()
	a.files.Record(script.Entry{Type: script.Started, Args: os.Args[1:], Env: os.Environ(), Dir: dir})
	if a.script.Start != "" {
		command := shell(a.script.Start, nil)
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		if err := command.Run(); err != nil {
			return err
		}
	}
	if a.claude, err = newClaude(os.Args[1:], a.script.Forgetful); err != nil {
		return err
	}
	cooked, err := term.MakeRaw(0)
	if err != nil {
		return err
	}
	a.restore = func() { _ = term.Restore(0, cooked) }
	fmt.Print("\x1b[?2004h")
	go a.readKeys()
	go a.hearSignals()
	if a.script.StartDialog == "" {
		a.open()
	} else {
		a.dialog = &dialog{text: a.script.StartDialog, closed: a.open}
	}
	return nil
}

// open shows the input box for the first time.
func (a *agent) open() {
	a.claude.open()
	a.deaf = a.script.Deaf > 0
	a.after(a.script.Deaf, func() { a.deaf = false })
	a.input = option(os.Args[1:], "--")
	a.submit()
}

func (a *agent) after(delay time.Duration, do func()) {
	time.AfterFunc(delay, func() { a.posted <- do })
}

// settle starts what is waiting, and shows the new state.
func (a *agent) settle() {
	for a.turn == nil && a.dialog == nil && len(a.queue) > 0 {
		line := a.queue[0]
		a.queue = a.queue[1:]
		a.beginTurn(line, a.jobTurn(line))
	}
	if !a.frozen {
		a.draw()
	}
	switch {
	case a.deaf && !a.script.ClaimsReady:
	case a.dialog != nil && a.dialog.permission:
		a.claude.setStatus("waiting", "permission prompt")
	case a.dialog != nil:
		a.claude.setStatus("waiting", "dialog open")
	case a.turn != nil:
		a.claude.setStatus("busy", "")
	case len(a.background) > 0:
		a.claude.setStatus("shell", "")
	default:
		a.claude.setStatus("idle", "")
	}
}

func (a *agent) hearSignals() {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGWINCH)
	for received := range signals {
		a.posted <- func() {
			if received != syscall.SIGWINCH { // which needs only the redraw that follows
				a.exit(128+int(received.(syscall.Signal)), "other")
			}
		}
	}
}

func (a *agent) exit(code int, reason string) {
	if a.turn != nil {
		a.background[a.turn.process] = true
	}
	for process := range a.background {
		_ = syscall.Kill(-process.Pid, syscall.SIGHUP)
	}
	a.claude.close(reason)
	a.files.Record(script.Entry{Type: script.Exited, Text: reason})
	fmt.Print("\x1b[?2004l\r\n")
	a.restore()
	os.Exit(code)
}
