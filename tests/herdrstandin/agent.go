package herdrstandin

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// resumeWord lists the kinds that are recognised.
var resumeWord = map[string]string{
	"claude": "--resume", "codex": "resume", "agy": "--conversation", "grok": "--resume", "hermes": "--resume",
	"opencode": "--session",
}

var (
	validName    = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)
	workingTitle = regexp.MustCompile(`^[\x{2800}-\x{28FF}◐-◓] `)
)

// agent is what the server believes about a pane's program.
type agent struct {
	name, display string
	// A claim that was reported overrides what is detected.
	claimed, claimedStatus string
	detected               string
	pid                    int
	probed                 time.Time
}

// observe counts every screen that does not look like work as idle.
func (p *pane) observe() (kind, status string) {
	if p.terminal == nil {
		return p.SessionAgent, "idle"
	}
	p.detect()
	title, screen := p.terminal.look()
	switch {
	case p.agent.claimed != "":
		return p.agent.claimed, p.agent.claimedStatus
	case p.agent.detected == "":
		return "", "unknown"
	case workingTitle.MatchString(title) || strings.Contains(screen, "esc to interrupt"):
		return p.agent.detected, "working"
	}
	return p.agent.detected, "idle"
}

func (p *pane) detect() {
	a := &p.agent
	if a.detected != "" && syscall.Kill(a.pid, 0) != nil {
		a.detected, a.name, p.Session = "", "", ""
	}
	if a.detected != "" || time.Since(a.probed) < 500*time.Millisecond {
		return
	}
	a.probed = time.Now()
	for _, pid := range p.terminal.processes() {
		if a.detected, a.pid = kindOf(pid), pid; a.detected != "" {
			return
		}
	}
}

// kindOf goes by the executable's name, or by HERDR_AGENT.
func kindOf(pid int) string {
	found := &process.Process{Pid: int32(pid)}
	name, _ := found.Name()
	env, _ := found.Environ()
	for kind := range resumeWord {
		if filepath.Base(name) == kind || slices.Contains(env, "HERDR_AGENT="+kind) {
			return kind
		}
	}
	return ""
}

func (p *pane) isAgent() bool {
	kind, _ := p.observe()
	return kind != "" || p.agent.name != ""
}

func (p *pane) agentInfo() Object {
	info := p.info()
	maps.DeleteFunc(info, func(key string, _ any) bool { return key == "scroll" || key == "label" })
	if p.agent.name != "" {
		info["name"] = p.agent.name
	}
	return info
}

func (s *server) rename(with params) (Object, *refusal) {
	p := s.pane(with.Target)
	if p == nil || p.info()["agent"] == nil {
		return refuse("agent_not_found", with.Target)
	}
	if !validName.MatchString(with.Name) {
		return refuse("invalid_agent_name", with.Name)
	}
	if slices.ContainsFunc(s.panes(), func(other *pane) bool { return other != p && other.agent.name == with.Name }) {
		return refuse("agent_name_taken", with.Name)
	}
	p.agent.name = with.Name
	return Object{"type": "agent_info", "agent": p.agentInfo()}, nil
}

// wait is satisfied by a state however old, and by the agent's exit, which it reports as "done".
func (s *server) wait(ctx context.Context, with params) (Object, *refusal) {
	if len(with.Until) == 0 {
		with.Until = []string{"idle", "done", "blocked"}
	}
	first, _ := s.agentAt(with.Target)
	if first == nil {
		return refuse("agent_not_found", with.Target)
	}
	for began := time.Now(); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		now, paneLives := s.agentAt(with.Target)
		if now == nil && paneLives && slices.Contains(with.Until, "done") {
			now, first["agent_status"] = first, "done"
		}
		switch {
		case now == nil:
			return refuse("agent_not_running", with.Target)
		case slices.Contains(with.Until, now["agent_status"].(string)):
			return Object{"type": "agent_info", "agent": now}, nil
		case with.TimeoutMS > 0 && time.Since(began).Milliseconds() >= int64(with.TimeoutMS):
			return refuse("timeout", with.Target)
		}
	}
	return nil, nil
}

func (s *server) agentAt(paneID string) (info Object, paneLives bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pane(paneID)
	if p != nil && p.isAgent() {
		info = p.agentInfo()
	}
	return info, p != nil
}
