package herdrstandin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// workspace has one pane in each tab. Its exported fields, and its panes', are what a restart brings back.
type workspace struct {
	Number, LastPane int
	Label            string
	Panes            []*pane
}

func (w *workspace) id() string { return fmt.Sprint("w", w.Number) }

func (w *workspace) info() Object {
	return Object{
		"workspace_id": w.id(), "number": w.Number, "label": w.Label, "focused": false, "agent_status": "unknown",
		"pane_count": len(w.Panes), "tab_count": len(w.Panes), "active_tab_id": w.Panes[0].tabID(),
	}
}

func (w *workspace) add(p *pane) {
	w.LastPane++
	p.workspace, p.Number = w, w.LastPane
	w.Panes = append(w.Panes, p)
}

func (s *server) panes() (all []*pane) {
	for _, w := range s.workspaces {
		all = append(all, w.Panes...)
	}
	return all
}

// pane also knows a moved pane by the IDs that it had.
func (s *server) pane(id string) *pane {
	for _, p := range s.panes() {
		if p.id() == id || slices.Contains(p.formerIDs, id) {
			return p
		}
	}
	return nil
}

func (s *server) newWorkspace(label string) *workspace {
	s.lastWorkspace++
	w := &workspace{Number: s.lastWorkspace, Label: label}
	s.workspaces = append(s.workspaces, w)
	return w
}

// remove takes the workspace, label and all, along with its last pane.
func (s *server) remove(p *pane) {
	p.workspace.Panes = slices.DeleteFunc(p.workspace.Panes, func(other *pane) bool { return other == p })
	s.workspaces = slices.DeleteFunc(s.workspaces, func(w *workspace) bool { return len(w.Panes) == 0 })
}

func (s *server) createWorkspace(with params) (Object, *refusal) {
	w, p := s.newWorkspace(with.Label), newPane(with.Cwd, "")
	w.add(p)
	if err := s.start(p, nil); err != nil {
		return refuse("workspace_create_failed", err.Error())
	}
	tab := Object{
		"tab_id": p.tabID(), "workspace_id": w.id(), "number": 1, "label": "1", "focused": false, "pane_count": 1,
		"agent_status": "unknown",
	}
	return Object{"type": "workspace_created", "workspace": w.info(), "tab": tab, "root_pane": p.info()}, nil
}

// applyLayout adds a tab to a workspace, or replaces one.
func (s *server) applyLayout(with params) (Object, *refusal) {
	all := s.panes()
	at := slices.IndexFunc(all, func(p *pane) bool {
		return p.tabID() == with.TabID || p.workspace.id() == with.WorkspaceID
	})
	switch {
	case with.Root == nil:
		return refuse("invalid_request", "root")
	case at < 0 && with.TabID != "":
		return refuse("tab_not_found", with.TabID)
	case at < 0:
		return refuse("workspace_not_found", with.WorkspaceID)
	}
	p := newPane(with.Root.Cwd, with.Root.Label)
	all[at].workspace.add(p)
	if err := s.start(p, with.Root.Command); err != nil {
		return refuse("layout_apply_failed", err.Error())
	}
	if with.TabID != "" {
		s.close(all[at])
	}
	return Object{"type": "layout_apply", "layout": Object{
		"workspace_id": p.workspace.id(), "tab_id": p.tabID(), "zoomed": false, "focused_pane_id": p.id(),
		"root": Object{"type": "pane", "pane_id": p.id()},
	}}, nil
}

// start runs argv, or the user's shell. The pane closes when that process ends.
func (s *server) start(p *pane, argv []string) (err error) {
	if argv == nil {
		argv = []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}
	}
	if _, err := os.Stat(p.Cwd); err != nil {
		p.Cwd = os.Getenv("HOME")
	}
	env := append(os.Environ(), "TERM=xterm-256color", "COLORTERM=truecolor", "HERDR_ENV=1",
		"HERDR_SOCKET_PATH="+s.at.socket,
		"HERDR_PANE_ID="+p.id(), "HERDR_TAB_ID="+p.tabID(), "HERDR_WORKSPACE_ID="+p.workspace.id())
	if s.at.name != "default" {
		env = append(env, "HERDR_SESSION="+s.at.name)
	}
	p.terminal, err = newTerminal(argv, p.Cwd, env, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.close(p)
	})
	if err != nil {
		s.remove(p)
	}
	return err
}

func (s *server) close(p *pane) {
	s.remove(p)
	p.terminal.end()
}

func (s *server) savedLayout() string { return filepath.Join(s.at.dir, "standin-session.json") }

func (s *server) save() {
	data, _ := json.Marshal(s.workspaces)
	_ = os.WriteFile(s.savedLayout(), data, 0o600)
}

// restore brings every pane back as a shell, under its old ID. The IDs of closed workspaces are free again.
func (s *server) restore() {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, _ := os.ReadFile(s.savedLayout())
	_ = json.Unmarshal(data, &s.workspaces)
	for _, w := range s.workspaces {
		s.lastWorkspace = max(s.lastWorkspace, w.Number)
		for _, p := range w.Panes {
			p.workspace, p.terminalID = w, newTerminalID()
		}
	}
	settings, _ := os.ReadFile(os.Getenv("HERDR_CONFIG_PATH"))
	for _, p := range s.panes() {
		if p.Session == "" || strings.Contains(string(settings), noResume) {
			_ = s.start(p, nil)
		} else {
			time.AfterFunc(750*time.Millisecond, func() { s.resume(p) })
		}
	}
}

// resume types the bare command into a shell: the agent's own arguments and environment are lost.
func (s *server) resume(p *pane) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.panes(), p) && s.start(p, nil) == nil {
		p.terminal.send(fmt.Sprintf("%s %s %s\r", p.SessionAgent, resumeWord[p.SessionAgent], p.Session))
	}
}
