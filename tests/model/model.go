// Package model is the scripted model: one loopback server that speaks each agent CLI's API.
// A script sees every request in the same shape, whichever dialect it came in.
package model

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Script answers a request. It is called concurrently, and never for a side request.
type Script func(Request) Reply

// Role is who a message is from.
type Role string

// The roles. Instructions in the system or developer role go to Request.System.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one step of a conversation. A tool call is an Assistant message that holds its name and arguments.
type Message struct {
	Role Role
	Text string
}

// Request is one call of the model.
type Request struct {
	At       time.Time
	Model    string
	System   string
	Messages []Message
	Tools    []Tool
	// Side marks the CLI's own errands, such as asking for a title.
	Side   bool
	Path   string
	Header http.Header
	Body   []byte
}

// Reply is the model's answer: Status, or else the first of Shell, Read, Write and Call that is set, or else Text.
type Reply struct {
	// Text ends the turn. Beside a tool call, it is what the model says before that call.
	Text string
	// Shell, Read and Write use whichever tool the CLI offers for the purpose.
	Shell string
	Read  string
	Write *File
	// Call names a tool of one CLI.
	Call *Call
	// Times repeats the call within one message, in the API Chat Completions.
	Times int
	// Status is an HTTP error, such as 429 or 401.
	Status int
	// Failure gives Status the words that a vendor uses for it.
	Failure Failure
	// Broken cuts the connection in the middle of the answer.
	Broken bool
	// Delay and Until hold the answer back.
	Delay time.Duration
	Until <-chan struct{}
}

// Failure is a vendor's error that CLIs recognise by its words.
type Failure string

// The failures. A full context goes with the status 400, and an unknown model with 404.
const (
	ContextFull  Failure = "context_length_exceeded"
	UnknownModel Failure = "model_not_found"
)

// File is what a Write leaves on disk.
type File struct{ Path, Content string }

// Exchange is a request and what became of it.
type Exchange struct {
	Request
	Reply Reply
	// Answered is zero while the answer is held back, and if the CLI hung up first.
	Answered time.Time
	// Usage is what the answer reported. An error reports none.
	Usage Usage
}

// Usage counts tokens. Input does not include Cached.
type Usage struct{ Input, Cached, Output int64 }

// Total is every token, once.
func (u Usage) Total() int64 { return u.Input + u.Cached + u.Output }

// Mentions reports whether any message holds text.
func (r Request) Mentions(text string) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool { return strings.Contains(m.Text, text) })
}

// Turn finds the last user message that holds marker, and returns it with the tool results that came after it.
// The number of results tells a script how far into the turn it is.
func (r Request) Turn(marker string) (prompt string, results []string) {
	for _, message := range r.Messages {
		switch {
		case message.Role == User && strings.Contains(message.Text, marker):
			prompt, results = message.Text, nil
		case message.Role == ToolResult:
			results = append(results, message.Text)
		}
	}
	return prompt, results
}

func (r *Request) add(role, text string) {
	if role == "system" || role == "developer" {
		r.System += text + "\n"
	} else {
		r.Messages = append(r.Messages, Message{Role(role), text})
	}
}

// content is what every dialect allows as either a string or a list of parts.
type content []part

type part struct {
	Type, Text, Name string
	Input            json.RawMessage
	Content          content
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]part)(c))
}

func (c content) String() string {
	var texts []string
	for _, part := range c {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n")
}
