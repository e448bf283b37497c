// Package view shows a run or the team on a terminal, as a board that is redrawn below the scrolling lines.
package view

import (
	"bytes"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/base/text"
)

const (
	// frameDelay lets a burst of events make one frame.
	frameDelay = 30 * time.Millisecond
	// resizePause outlasts the time for which a terminal that is being dragged reports a size it no longer has.
	resizePause = 400 * time.Millisecond
	// tickInterval moves the clocks on. After two missed ticks, the process may have been suspended.
	tickInterval = 250 * time.Millisecond
	// signalDelay outlasts the time that a signal takes to reach its channel on a busy machine.
	signalDelay = time.Second
)

// Screen keeps a board at the end of a terminal's output. Between two frames no terminal mode is changed and the
// cursor rests below the board, so that a process which is suspended or killed leaves nothing to restore.
type Screen struct {
	out    *os.File
	colour bool

	changed chan struct{}
	asides  chan func()
	closing chan struct{}
	closed  chan struct{}

	// Only the goroutine of run uses these. drawn is what the terminal showed at the time awake.
	drawn     []string
	awake     time.Time
	continued chan os.Signal

	// mutex is never held while writing: a terminal that does not read must not hold up the run.
	mutex   sync.Mutex
	pending []byte
	board   func(now time.Time) Board
}

// Open gives nil unless out is a terminal that can move its cursor.
func Open(out *os.File) *Screen {
	if !term.IsTerminal(int(out.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	s := &Screen{
		out: out, colour: os.Getenv("NO_COLOR") == "",
		changed: make(chan struct{}, 1), asides: make(chan func()),
		closing: make(chan struct{}), closed: make(chan struct{}),
		awake: time.Now(), continued: make(chan os.Signal, 1),
	}
	go s.run()
	return s
}

// Show replaces the board. The function is called at each tick, so that the board's clocks go on.
func (s *Screen) Show(board func(now time.Time) Board) { s.change(func() { s.board = board }) }

// Write prints whole lines above the board.
func (s *Screen) Write(lines []byte) (int, error) {
	s.change(func() { s.pending = append(s.pending, lines...) })
	return len(lines), nil
}

// Aside takes the board away while use has the terminal.
func (s *Screen) Aside(use func() error) error {
	result := make(chan error)
	s.asides <- func() { result <- use() }
	return <-result
}

// Close leaves the last board standing.
func (s *Screen) Close() {
	s.change(func() {
		if len(s.pending) > 0 && !bytes.HasSuffix(s.pending, []byte("\n")) {
			s.pending = append(s.pending, '\n')
		}
	})
	close(s.closing)
	<-s.closed
}

func (s *Screen) change(apply func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	apply()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *Screen) run() {
	defer debug.ExitOnPanic()
	defer close(s.closed)
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	signal.Notify(s.continued, syscall.SIGCONT)
	defer signal.Stop(s.continued)
	clock := time.NewTicker(tickInterval)
	defer clock.Stop()
	var due <-chan time.Time
	for {
		select {
		case <-due:
			due = nil
			s.draw(true)
			continue
		case <-resized:
			due = time.After(resizePause)
		case use := <-s.asides:
			s.draw(false)
			use()
			s.awake = time.Now()
		case <-s.closing:
			if s.draw(true); s.drawn != nil {
				_, _ = s.out.WriteString("\n")
			}
			return
		case <-s.changed:
		case <-clock.C:
			s.forgetIfSuspended()
		}
		if due == nil {
			due = time.After(frameDelay)
		}
	}
}

// forgetIfSuspended gives up the board that was drawn before a suspension: the shell has written below it, and
// erasing it would erase those lines. The process runs again before it hears of SIGCONT, so a gap waits for that.
func (s *Screen) forgetIfSuspended() {
	if len(s.continued) > 0 || time.Since(s.awake) > 2*tickInterval {
		select {
		case <-s.continued:
			s.drawn = nil
		case <-time.After(signalDelay):
		}
	}
	s.awake = time.Now()
}

func (s *Screen) draw(withBoard bool) {
	s.mutex.Lock()
	whole := bytes.LastIndexByte(s.pending, '\n') + 1
	notes, board := text.Printable(string(s.pending[:whole])), s.board
	s.pending = s.pending[whole:]
	s.mutex.Unlock()

	width, height, err := term.GetSize(int(s.out.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	var lines []string
	if withBoard && board != nil {
		lines = board(time.Now()).Lines(width, height-2, s.colour)
	}
	// A suspension is checked for last, because one between the check and the write would erase the shell's lines.
	if s.forgetIfSuspended(); s.inBackground() {
		s.drawn, lines = nil, nil
	}
	rows := rowsOf(s.drawn, width)
	if lines != nil {
		// One blank line is all that stays behind when someone presses Enter. More keep a board that has shrunk
		// from creeping up to the top, where the next narrowing would push it out of reach, into the history.
		blank := 1
		if notes == "" {
			blank = max(blank, min(rows, height-1)-len(lines))
		}
		lines = append(make([]string, blank), lines...)
	}
	if notes == "" && slices.Equal(lines, s.drawn) {
		return
	}
	frame := notes
	if rows > 0 {
		// Erasing starts in the second column. From the top left corner, terminals would save the screen to history.
		frame = "\r" + ansi.CursorUp(rows) + ansi.EraseEntireLine + ansi.CursorForward(1) + ansi.EraseScreenBelow +
			"\r" + notes
	}
	if s.drawn = lines; len(lines) > 0 {
		// A terminal that takes some character for wider than we do must cut the line, not add a row.
		frame += ansi.ResetModeAutoWrap + strings.Join(lines, "\n") + "\n" + ansi.SetModeAutoWrap
	}
	_, _ = s.out.WriteString(frame)
}

// inBackground is true of a shell's background job, whose terminal is someone else's to draw on.
func (s *Screen) inBackground() bool {
	owner, err := unix.IoctlGetInt(int(s.out.Fd()), unix.TIOCGPGRP)
	return err == nil && owner != unix.Getpgrp()
}

// rowsOf counts the rows of lines that were drawn, which a terminal that has been narrowed since has wrapped.
func rowsOf(lines []string, width int) (rows int) {
	for _, line := range lines {
		rows += 1 + strings.Count(ansi.Hardwrap(line, width, true), "\n")
	}
	return rows
}
