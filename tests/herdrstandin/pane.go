package herdrstandin

import (
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
)

type pane struct {
	Number                int
	Cwd, Label            string
	SessionAgent, Session string

	workspace  *workspace
	formerIDs  []string
	terminalID string
	tokens     Object
	// terminal is nil until a restored agent is resumed.
	terminal *terminal
	agent    agent
}

func newPane(cwd, label string) *pane {
	return &pane{Cwd: cwd, Label: strings.TrimSpace(label), terminalID: newTerminalID()}
}

func newTerminalID() string { return "term_" + strings.ToLower(rand.Text()[:14]) }

func (p *pane) id() string    { return fmt.Sprintf("%s:p%d", p.workspace.id(), p.Number) }
func (p *pane) tabID() string { return fmt.Sprintf("%s:t%d", p.workspace.id(), p.Number) }

func (p *pane) info() Object {
	kind, status := p.observe()
	info := Object{
		"pane_id": p.id(), "terminal_id": p.terminalID, "workspace_id": p.workspace.id(), "tab_id": p.tabID(),
		"focused": false,
		"cwd":     p.Cwd, "label": p.Label, "agent": kind, "display_agent": p.agent.display, "agent_status": status,
		"revision": 0,
	}
	if p.terminal != nil {
		info["terminal_title"], _ = p.terminal.look()
		info["scroll"] = Object{"offset_from_bottom": 0, "max_offset_from_bottom": 0, "viewport_rows": rows}
	}
	if p.tokens != nil {
		info["tokens"] = p.tokens
	}
	if p.Session != "" {
		info["agent_session"] = Object{
			"source": "herdr:" + p.SessionAgent, "agent": p.SessionAgent, "kind": "id", "value": p.Session,
		}
	}
	maps.DeleteFunc(info, func(_ string, value any) bool { return value == "" })
	return info
}

type paneMethod func(*server, *pane, params) (Object, *refusal)

var paneMethods = map[string]paneMethod{
	"pane.get": func(_ *server, p *pane, _ params) (Object, *refusal) {
		return Object{"type": "pane_info", "pane": p.info()}, nil
	},
	"pane.close": func(s *server, p *pane, _ params) (Object, *refusal) {
		s.close(p)
		return ok()
	},
	"pane.send_text": withTerminal(func(_ *server, p *pane, with params) (Object, *refusal) {
		p.terminal.send(with.Text)
		return ok()
	}),
	"pane.rename": func(_ *server, p *pane, with params) (Object, *refusal) {
		p.Label = with.Label
		return Object{"type": "pane_info", "pane": p.info()}, nil
	},
	"pane.move":       moveToNewWorkspace,
	"pane.read":       withTerminal(read),
	"pane.send_input": withTerminal(sendInput),
	"pane.process_info": withTerminal(func(_ *server, p *pane, _ params) (Object, *refusal) {
		return Object{
			"type": "pane_process_info", "process_info": Object{"pane_id": p.id(), "shell_pid": p.terminal.pid},
		}, nil
	}),
	"pane.report_agent": note(func(p *pane, with params) {
		p.agent.claimed, p.agent.claimedStatus = with.Agent, with.State
	}),
	"pane.clear_agent_authority": note(func(p *pane, _ params) { p.agent.claimed, p.Session = "", "" }),
	"pane.report_metadata": note(func(p *pane, with params) {
		p.agent.display, p.tokens = fmt.Sprintf("%.80s", with.DisplayAgent), with.Tokens
	}),
	"pane.report_agent_session": note(func(p *pane, with params) {
		if with.Source == "herdr:"+with.Agent {
			p.SessionAgent, p.Session = with.Agent, with.Session
		}
	}),
}

func note(record func(*pane, params)) paneMethod {
	return func(_ *server, p *pane, with params) (Object, *refusal) {
		record(p, with)
		return ok()
	}
}

func withTerminal(act paneMethod) paneMethod {
	return func(s *server, p *pane, with params) (Object, *refusal) {
		if p.terminal == nil {
			return refuse("pane_not_found", with.PaneID)
		}
		return act(s, p, with)
	}
}

func moveToNewWorkspace(s *server, p *pane, _ params) (Object, *refusal) {
	moved := Object{
		"changed": true, "previous_pane_id": p.id(), "previous_workspace_id": p.workspace.id(),
		"previous_tab_id": p.tabID(),
	}
	p.formerIDs = append(p.formerIDs, p.id())
	s.remove(p)
	s.newWorkspace("moved").add(p)
	moved["pane"], moved["focused_pane_id"] = p.info(), p.id()
	moved["target_layout"] = Object{
		"workspace_id": p.workspace.id(), "tab_id": p.tabID(), "zoomed": false, "focused_pane_id": p.id(),
		"area": Object{"x": 0, "y": 0, "width": columns, "height": rows}, "panes": []Object{}, "splits": []Object{},
	}
	return Object{"type": "pane_move", "move_result": moved}, nil
}

func read(_ *server, p *pane, with params) (Object, *refusal) {
	_, screen := p.terminal.look()
	if with.Format != "ansi" {
		with.Format, screen = "text", styles.ReplaceAllString(screen, "")
	} else {
		screen = strings.ReplaceAll(screen, "\n", "\r\n")
	}
	return Object{"type": "pane_read", "read": Object{
		"pane_id": p.id(), "workspace_id": p.workspace.id(), "tab_id": p.tabID(), "source": with.Source,
		"format": with.Format,
		"text":   screen, "revision": 0, "truncated": false,
	}}, nil
}

var keyBytes = map[string]string{"enter": "\r", "esc": "\x1b", "ctrl+c": "\x03", "ctrl+d": "\x04", "ctrl+u": "\x15"}

// sendInput filters nothing, and leaves no pause between the paste and the keys.
func sendInput(_ *server, p *pane, with params) (Object, *refusal) {
	input := with.Text
	if input != "" && p.terminal.bracketedPaste.Load() {
		input = "\x1b[200~" + input + "\x1b[201~"
	}
	for _, key := range with.Keys {
		if keyBytes[key] == "" {
			return refuse("invalid_key", key)
		}
		input += keyBytes[key]
	}
	p.terminal.send(input)
	return ok()
}
