package main

import (
	"bufio"
	"os"
	"strings"
	"time"

	"multi-agent-mux/tests/rig/script"
)

const (
	pasteStart = "[200~"
	pasteEnd   = "\x1b[201~"
	escape     = "\x1b"
	ctrlC      = "\x03"
	ctrlD      = "\x04"
	ctrlU      = "\x15"
)

// dialog has the keyboard while it is shown.
type dialog struct {
	text       string
	permission bool
	closed     func()
}

func (a *agent) readKeys() {
	keys := bufio.NewReader(os.Stdin)
	for {
		key, _, err := keys.ReadRune()
		if err != nil {
			a.posted <- func() { a.exit(129, "other") }
			return
		}
		text, pasted := string(key), false
		if ahead, _ := keys.Peek(min(keys.Buffered(), len(pasteStart))); text == escape && string(ahead) == pasteStart {
			text, pasted = readPaste(keys), true
		}
		a.posted <- func() { a.receive(text, pasted) }
	}
}

func readPaste(keys *bufio.Reader) string {
	var paste string
	for !strings.HasSuffix(paste, pasteEnd) {
		part, err := keys.ReadString('~')
		if paste += part; err != nil {
			break
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(paste, pasteStart), pasteEnd)
}

func (a *agent) receive(key string, pasted bool) {
	if key == "\n" { // an Enter that came before raw mode
		key = "\r"
	}
	twice := a.quitting
	a.quitting = false
	switch {
	case a.dialog != nil:
		a.answerDialog(key)
	case a.deaf, key == "\r" && time.Since(a.pastedAt) < a.script.DropEnter:
		a.files.Record(script.Entry{Type: script.Discarded, Text: key})
	case pasted:
		a.input, a.pastedAt = a.input+key, time.Now()
	case key == "\r":
		a.submit()
	case (key == escape || key == ctrlC) && a.turn != nil:
		a.interrupt()
	case key == ctrlU, key == ctrlC && a.input != "":
		a.input = ""
	case key == ctrlC, key == ctrlD:
		if a.quitting = true; twice {
			a.exit(0, "prompt_input_exit")
		}
	case key != escape:
		a.input += key
	}
}

func (a *agent) answerDialog(key string) {
	a.files.Record(script.Entry{Type: script.DialogKey, Text: key})
	switch shown := a.dialog; {
	case shown.permission && key == escape:
		a.interrupt()
	case shown.permission && key == "\r", !shown.permission && key == "y":
		a.dialog = nil
		shown.closed()
	case key == "\r":
		a.exit(1, "other")
	}
}

func (a *agent) submit() {
	line := strings.TrimSpace(a.input)
	if a.input = ""; line == "" {
		return
	}
	job := parseJob(line)
	a.files.Record(script.Entry{Type: script.Line, Text: line, Job: job.id, Kind: job.kind})
	switch command, argument, _ := strings.Cut(line, " "); command {
	case "/exit", "exit":
		a.exit(0, "prompt_input_exit")
	case "/clear":
		a.history = nil
		a.claude.move(newUUID(), "clear")
	case "/resume":
		a.claude.move(argument, "resume")
	default:
		if a.script.Hesitant == 0 {
			a.accept(line)
			return
		}
		a.history = append(a.history, line)
		a.after(a.script.Hesitant, func() { a.accept(line) })
	}
}

func (a *agent) accept(line string) {
	a.claude.prompted(line, a.turn == nil)
	a.queue = append(a.queue, line)
	if a.frozen = a.script.Frozen > 0; a.frozen {
		a.after(a.script.Frozen, func() { a.frozen = false })
	}
}
