package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

type object = map[string]any

type conversation struct {
	id       string
	presence *os.File
	messages []object
}

func inHome(parts ...string) string {
	path := filepath.Join(os.Getenv("HOME"), ".gemini", "antigravity-cli", filepath.Join(parts...))
	must(os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

// open starts a new conversation for an ID that it does not know, as agy does.
func open(id string) *conversation {
	c := &conversation{id: id}
	if stored, err := os.ReadFile(c.database()); err == nil {
		must(json.Unmarshal(stored, &c.messages))
	} else {
		var b [16]byte
		_, _ = rand.Read(b[:])
		c.id = fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		note("Created conversation " + c.id)
	}
	var err error
	c.presence, err = os.Create(inHome("presence", c.id+".lock"))
	must(err)
	note("Streaming conversation " + c.id)
	return c
}

func (c *conversation) leave() *conversation {
	if c != nil {
		must(c.presence.Close())
	}
	return nil
}

func (c *conversation) database() string { return inHome("conversations", c.id+".db") }

// add stores a message for the model, and the step that shows it in the transcript.
func (c *conversation) add(message, step object) {
	c.messages = append(c.messages, message)
	step["step_index"], step["status"] = len(c.messages)-1, "DONE"
	step["created_at"] = time.Now().UTC().Format(time.RFC3339)
	must(os.WriteFile(c.database(), encode(c.messages), 0o600))
	appendLine(inHome("brain", c.id, ".system_generated", "logs", "transcript_full.jsonl"), string(encode(step)))
}

func note(message string) {
	appendLine(*logFile,
		fmt.Sprintf("I%s %7d manager.go:1] %s", time.Now().Format("0102 15:04:05.000000"), os.Getpid(), message))
}

func appendLine(path, line string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(err)
	_, err = file.WriteString(line + "\n")
	must(err)
	must(file.Close())
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	must(err)
	return data
}
