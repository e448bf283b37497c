// agy-standin takes the place of agy, which has no package to install. It has agy's flags, screen and files
// as far as they are publicly described, and asks the scripted model at AGY_STANDIN_MODEL.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

var (
	logFile = flag.String("log-file", os.DevNull, "")
	resume  = flag.String("conversation", "", "")
	model   = flag.String("model", "default", "")
	mode    = flag.String("mode", "", "")
	_       = flag.String("effort", "", "")
	_       = flag.String("add-dir", "", "")
	_       = flag.Bool("dangerously-skip-permissions", false, "")
)

// enterDelay is how long Enter is taken for a part of the paste before it.
const enterDelay = time.Second

type terminal struct {
	mu           sync.Mutex
	input        string
	conversation *conversation
	// cancel is nil between turns.
	cancel context.CancelFunc
}

func main() {
	flag.Parse()
	_, err := term.MakeRaw(int(os.Stdin.Fd()))
	must(err)
	t := &terminal{}
	if *resume != "" {
		t.conversation = open(*resume)
	}
	t.draw()
	keys := bufio.NewReader(os.Stdin)
	for last := time.Now(); ; last = time.Now() {
		key, _, err := keys.ReadRune()
		must(err)
		t.press(key, time.Since(last))
		if keys.Buffered() == 0 {
			t.draw()
		}
	}
}

func (t *terminal) press(key rune, pause time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case key == '\x1b' && t.cancel != nil:
		note("Cancelling in-progress response for conversation " + t.conversation.id)
		t.cancel()
	case key == '\x15':
		t.input = ""
	case key == '\r' && t.cancel == nil && (pause >= enterDelay || strings.HasPrefix(t.input, "/")):
		t.submit(t.input)
	case key >= ' ':
		t.input += string(key)
	}
}

func (t *terminal) submit(line string) {
	t.input = ""
	switch command, id, _ := strings.Cut(line, " "); command {
	case "":
	case "/quit":
		os.Exit(0)
	case "/clear":
		t.conversation = t.conversation.leave()
	case "/resume":
		t.conversation.leave()
		t.conversation = open(id)
	default:
		if t.conversation == nil {
			t.conversation = open("")
		}
		ctx, cancel := context.WithCancel(context.Background())
		t.cancel = cancel
		go t.work(ctx, t.conversation, line)
	}
}

func (t *terminal) work(ctx context.Context, in *conversation, prompt string) {
	if err := in.turn(ctx, prompt); err != nil && ctx.Err() == nil {
		note("agent executor error: " + err.Error())
	}
	t.mu.Lock()
	t.cancel = nil
	t.mu.Unlock()
	t.draw()
}

func (t *terminal) draw() {
	t.mu.Lock()
	defer t.mu.Unlock()
	rule, hint := strings.Repeat("─", 40), "? for shortcuts"
	if t.cancel != nil {
		hint = "esc to cancel"
	}
	input := t.input
	if input == "" && *mode == "accept-edits" {
		input = "\x1b[38;5;8mEdits are accepted (shift+tab to cycle)\x1b[0m"
	}
	fmt.Printf("\x1b[H\x1b[2JAntigravity CLI\r\n%s\r\n> %s\r\n%s\r\n%s", rule, input, rule, hint)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
