package herdrstandin

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	version  = "0.8.2"
	protocol = 20
	// saveEvery is how much of the layout a crash can lose.
	saveEvery = 5 * time.Second
)

type server struct {
	at       place
	protocol int
	quit     chan os.Signal

	mu            sync.Mutex
	workspaces    []*workspace
	lastWorkspace int
}

// Object is a JSON object.
type Object = map[string]any

// params has the fields of every request that the stand-in knows.
type params struct {
	PaneID       string `json:"pane_id"`
	TabID        string `json:"tab_id"`
	WorkspaceID  string `json:"workspace_id"`
	DisplayAgent string `json:"display_agent"`
	Session      string `json:"agent_session_id"`
	TimeoutMS    int    `json:"timeout_ms"`

	Target, Name, Label, Cwd, Text, Source, Agent, State, Format string
	Keys, Until, Command                                         []string
	Tokens                                                       Object
	Root                                                         *params
}

type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func refuse(code, subject string) (Object, *refusal) {
	return nil, &refusal{code, code + ": " + subject}
}

func ok() (Object, *refusal) { return Object{"type": "ok"}, nil }

func standIn(at place, check *checker) error {
	s := &server{at: at, protocol: protocol, quit: make(chan os.Signal, 1)}
	if other, err := strconv.Atoi(os.Getenv(ProtocolVariable)); err == nil {
		s.protocol = other
	}
	signal.Notify(s.quit, syscall.SIGTERM, syscall.SIGINT)
	listener, err := net.Listen("unix", at.socket)
	if err != nil {
		return err
	}
	s.restore()
	go accept(listener, check, s.respond)
	for {
		select {
		case <-time.After(saveEvery):
			s.mu.Lock()
			s.save()
			s.mu.Unlock()
		case <-s.quit:
			s.mu.Lock() // for good: nothing may change after the last save
			s.save()
			for _, p := range s.panes() {
				p.terminal.end()
			}
			return listener.Close()
		}
	}
}

func (s *server) respond(ctx context.Context, line []byte) []byte {
	var request struct {
		ID, Method string
		Params     *params
	}
	var result Object
	var failure *refusal
	if err := json.Unmarshal(line, &request); err != nil || request.Params == nil {
		_, failure = refuse("invalid_request", fmt.Sprint(err))
	} else if request.Method == "agent.wait" {
		result, failure = s.wait(ctx, *request.Params)
	} else {
		result, failure = s.handle(request.Method, *request.Params)
	}
	reply := Object{"id": request.ID, "result": result}
	switch {
	case failure != nil && failure.Code == "invalid_request":
		reply = Object{"id": "", "error": failure}
	case failure != nil:
		reply = Object{"id": request.ID, "error": failure}
	case result == nil:
		return nil
	}
	encoded, _ := json.Marshal(reply)
	return append(encoded, '\n')
}

func (s *server) handle(method string, with params) (Object, *refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch method {
	case "ping":
		return Object{"type": "pong", "version": version, "protocol": s.protocol}, nil
	case "session.snapshot":
		return s.snapshot(), nil
	case "server.live_handoff": // a new server takes the processes over, and knows the terminals by new IDs
		for _, p := range s.panes() {
			p.terminalID, p.tokens = newTerminalID(), nil
		}
		return ok()
	case "workspace.create":
		return s.createWorkspace(with)
	case "layout.apply":
		return s.applyLayout(with)
	case "agent.rename":
		return s.rename(with)
	}
	act, known := paneMethods[method]
	if !known {
		return refuse("invalid_request", method)
	}
	if p := s.pane(with.PaneID); p != nil {
		return act(s, p, with)
	}
	return refuse("pane_not_found", with.PaneID)
}

func (s *server) snapshot() Object {
	workspaces, panes, agents := []Object{}, []Object{}, []Object{}
	for _, w := range s.workspaces {
		workspaces = append(workspaces, w.info())
	}
	for _, p := range s.panes() {
		if panes = append(panes, p.info()); p.isAgent() {
			agents = append(agents, p.agentInfo())
		}
	}
	return Object{"type": "session_snapshot", "snapshot": Object{
		"version": version, "protocol": s.protocol, "workspaces": workspaces, "panes": panes, "agents": agents,
		"tabs": []Object{}, "layouts": []Object{},
	}}
}
