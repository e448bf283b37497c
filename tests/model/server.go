package model

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// A dialect is one vendor's API.
type dialect interface {
	// parse fills in the request from its Body.
	parse(request *Request) error
	send(w http.ResponseWriter, request Request, answer answer)
	// failure is the body of an HTTP error.
	failure(reply Reply) object
}

// dialects maps each endpoint to its API.
var dialects = map[string]dialect{
	"POST /v1/messages":         anthropic{},
	"POST /v1/responses":        responses{},
	"POST /v1/chat/completions": chat{},
	"POST /v1beta/models/":      gemini{},
}

// answer is a Reply in the terms of the tools on offer. It is text, a call, or both.
type answer struct {
	id    string
	text  string
	call  *Call
	times int
	usage Usage
}

func (a answer) hasText() bool { return a.call == nil || a.text != "" }

type object = map[string]any

// Server is a running model.
type Server struct {
	// URL has no path: http://127.0.0.1:PORT.
	URL string

	t         testing.TB
	mu        sync.Mutex
	script    Script
	exchanges []Exchange
}

// Start runs a model until the test ends.
func Start(t testing.TB, script Script) *Server {
	s := &Server{t: t, script: script}
	routes := http.NewServeMux()
	for pattern, dialect := range dialects {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(dialect, w, r) })
	}
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Use replaces the script.
func (s *Server) Use(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Exchanges lists the requests so far in the order of their arrival, side requests too.
func (s *Server) Exchanges() []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.exchanges)
}

// Tokens is the total that the model has reported, side requests left out: no CLI books those to a conversation.
func (s *Server) Tokens() (total int64) {
	for _, exchange := range s.Exchanges() {
		if !exchange.Side {
			total += exchange.Usage.Total()
		}
	}
	return total
}

func (s *Server) serve(api dialect, w http.ResponseWriter, r *http.Request) {
	request := Request{At: time.Now(), Path: r.URL.Path, Header: r.Header}
	var err error
	if request.Body, err = io.ReadAll(r.Body); err != nil {
		return // the CLI was stopped in mid-request
	}
	if err := api.parse(&request); err != nil {
		s.t.Errorf("the model cannot read a request to %s: %v", r.URL.Path, err)
		sendJSON(w, http.StatusBadRequest, api.failure(Reply{Status: http.StatusBadRequest}))
		return
	}
	number, reply := s.decide(request)
	if !reply.due(r.Context()) {
		return
	}
	if reply.Status != 0 {
		s.answered(number, Usage{})
		w.Header().Set("Retry-After-Ms", "10") // a CLI that insists on its retries gets through them at once
		sendJSON(w, reply.Status, api.failure(reply))
		return
	}
	// No two answers cost the same, so one that is counted twice or not at all shows in every total.
	usage := Usage{Input: 1000 + int64(number), Cached: 300, Output: 20 + int64(number)}
	s.answered(number, usage)
	if reply.Broken {
		w = brokenStream{w}
	}
	id := fmt.Sprintf("%x%04d", request.At.UnixNano(), number)
	api.send(w, request, answer{id, reply.Text, reply.call(request.Tools), max(reply.Times, 1), usage})
}

// brokenStream sends the start of an answer, and then drops the connection.
type brokenStream struct{ http.ResponseWriter }

func (b brokenStream) Write(data []byte) (int, error) {
	_, _ = b.ResponseWriter.Write(data[:len(data)/2])
	_ = http.NewResponseController(b.ResponseWriter).Flush()
	panic(http.ErrAbortHandler)
}

func (s *Server) decide(request Request) (number int, reply Reply) {
	s.mu.Lock()
	number, script := len(s.exchanges), s.script
	s.exchanges = append(s.exchanges, Exchange{Request: request})
	s.mu.Unlock()

	reply = Reply{Text: `{"title":"Scripted"}`}
	if !request.Side {
		reply = script(request)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exchanges[number].Reply = reply
	return number, reply
}

func (s *Server) answered(number int, usage Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exchanges[number].Answered, s.exchanges[number].Usage = time.Now(), usage
}

// due waits until the reply may be sent, and is false if the CLI hung up first.
func (r Reply) due(ctx context.Context) bool {
	select {
	case <-time.After(r.Delay):
	case <-ctx.Done():
	}
	if r.Until != nil {
		select {
		case <-r.Until:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func sendJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encode(body))
}

// sendEvents streams server-sent events, each named by its "type" if it has one.
func sendEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, named := event["type"]; named {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
