package herdrstandin

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// A pane's size while nobody is attached: what the sidebar and the tab bar leave of 120 by 40.
const columns, rows = 94, 39

var styles = regexp.MustCompile(`\x1b\[[0-9;:]*m`)

// terminal is a program on a pty, and the screen that it has drawn.
type terminal struct {
	pid            int
	pty            *os.File
	input          chan string
	bracketedPaste atomic.Bool
	ended          sync.Once

	mu     sync.Mutex
	screen *vt.Emulator
	title  string
}

func newTerminal(argv []string, dir string, env []string, exited func()) (*terminal, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, env
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: rows})
	if err != nil {
		return nil, err
	}
	t := &terminal{
		pid: cmd.Process.Pid, pty: master, input: make(chan string, 1024), screen: vt.NewEmulator(columns, rows),
	}
	follow := func(on bool) func(ansi.Mode) {
		return func(mode ansi.Mode) {
			if mode == ansi.ModeBracketedPaste {
				t.bracketedPaste.Store(on)
			}
		}
	}
	t.screen.SetCallbacks(vt.Callbacks{EnableMode: follow(true), DisableMode: follow(false)})
	go t.forwardInput()
	go t.draw()
	go func() {
		_ = cmd.Wait()
		exited()
	}()
	return t, nil
}

func (t *terminal) send(input string) { t.input <- input }

func (t *terminal) forwardInput() {
	go func() { // the emulator's answers to the program's queries
		_, _ = io.Copy(t.pty, t.screen)
		_, _ = io.Copy(io.Discard, t.screen)
	}()
	for input := range t.input {
		_, _ = t.pty.WriteString(input)
	}
}

// The emulator ends a title at the byte 0x9c, which is also part of letters such as ✳, so titles are kept from it.
var titleSequence = regexp.MustCompile(`\x1b\][02];([^\x07\x1b]*)(?:\x07|\x1b\\)`)

func (t *terminal) draw() {
	buffer := make([]byte, 1<<16)
	for {
		n, err := t.pty.Read(buffer)
		if err != nil {
			return
		}
		t.mu.Lock()
		for _, match := range titleSequence.FindAllSubmatch(buffer[:n], -1) {
			t.title = string(match[1])
		}
		_, _ = t.screen.Write(titleSequence.ReplaceAll(buffer[:n], nil))
		t.mu.Unlock()
	}
}

func (t *terminal) look() (title, styled string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.title, strings.TrimRight(t.screen.Render(), " \n")
}

// processes lists the live processes of the terminal's session.
func (t *terminal) processes() (found []int) {
	pids, _ := process.Pids()
	for _, pid := range pids {
		if session, err := unix.Getsid(int(pid)); err == nil && session == t.pid && alive(int(pid)) {
			found = append(found, int(pid))
		}
	}
	return found
}

func alive(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && status[0] != process.Zombie
}

// end gives the session's processes a quarter of a second for each of three signals.
func (t *terminal) end() {
	if t == nil {
		return
	}
	t.ended.Do(func() {
		for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGKILL} {
			for _, pid := range t.processes() {
				_ = syscall.Kill(pid, signal)
			}
			for began := time.Now(); len(t.processes()) > 0 && time.Since(began) < 250*time.Millisecond; {
				time.Sleep(10 * time.Millisecond)
			}
		}
		close(t.input)
		_ = t.pty.Close()
	})
}
