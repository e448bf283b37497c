package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/tests/rig/script"
)

type fields = map[string]any

// claude gives Claude Code's signals: hooks, the status file and the transcript. A nil one gives none.
type claude struct {
	home, cwd, id, source string
	settings              struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	opened             bool
	promptID           string
	status, waitingFor string
}

func option(args []string, name string) string {
	for i, arg := range slices.Backward(args) {
		if value, found := strings.CutPrefix(arg, name+"="); found {
			return value
		} else if arg == name && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

func newClaude(args []string, forgetful bool) (*claude, error) {
	fresh, resumed := option(args, "--session-id"), option(args, "--resume")
	if fresh+resumed == "" {
		return nil, nil
	}
	c := &claude{
		home: cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(os.Getenv("HOME"), ".claude")),
		cwd:  must(filepath.EvalSymlinks(must(os.Getwd()))), id: fresh + resumed, source: "startup",
	}
	switch {
	case fresh != "" && resumed != "":
		return nil, fmt.Errorf("error: --session-id cannot be used with --resume")
	case fresh != "" && c.stored() != "":
		return nil, fmt.Errorf("error: Session ID %s is already in use", fresh)
	case resumed != "" && forgetful:
		c.id = newUUID()
	case resumed != "" && c.stored() == "":
		return nil, fmt.Errorf("%s: %s", "No conversation found with session ID", resumed)
	case resumed != "":
		c.source = "resume"
	}
	settings := []byte(cmp.Or(option(args, "--settings"), "{}"))
	if settings[0] != '{' {
		settings = must(os.ReadFile(string(settings)))
	}
	return c, json.Unmarshal(settings, &c.settings)
}

func (c *claude) hook(event string, more fields) {
	payload := fields{"hook_event_name": event, "session_id": c.id, "cwd": c.cwd, "transcript_path": c.transcript()}
	if c.promptID != "" {
		payload["prompt_id"] = c.promptID
	}
	maps.Copy(payload, more)
	for _, group := range c.settings.Hooks[event] {
		for _, hook := range group.Hooks {
			command := exec.Command("sh", "-c", hook.Command)
			command.Stdin = bytes.NewReader(must(json.Marshal(payload)))
			command.Env = append(os.Environ(), "CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID="+c.id,
				fmt.Sprint("CLAUDE_PID=", os.Getpid()))
			_ = command.Run()
		}
	}
}

func (c *claude) statusFile() string {
	return filepath.Join(c.home, "sessions", fmt.Sprint(os.Getpid(), ".json"))
}

var startedAt = time.Now()

func (c *claude) setStatus(status, waitingFor string) {
	if c == nil || !c.opened || status == c.status && waitingFor == c.waitingFor {
		return
	}
	c.status, c.waitingFor = status, waitingFor
	now := time.Now().UnixMilli()
	content := fields{
		"pid": os.Getpid(), "sessionId": c.id, "cwd": c.cwd, "kind": "interactive", "status": status,
		"startedAt": startedAt.UnixMilli(), "updatedAt": now, "statusUpdatedAt": now,
	}
	if waitingFor != "" {
		content["waitingFor"] = waitingFor
	}
	_ = os.MkdirAll(filepath.Dir(c.statusFile()), 0o700)
	_ = os.WriteFile(c.statusFile()+".new", must(json.Marshal(content)), 0o600)
	_ = os.Rename(c.statusFile()+".new", c.statusFile())
}

func (c *claude) open() {
	if c != nil {
		c.opened = true
		c.hook("SessionStart", fields{"source": c.source})
	}
}

func (c *claude) close(reason string) {
	if c != nil && c.opened {
		c.hook("SessionEnd", fields{"reason": reason})
		_ = os.Remove(c.statusFile())
	}
}

func (c *claude) move(id, source string) {
	if c != nil {
		c.hook("SessionEnd", fields{"reason": source})
		c.id, c.source, c.promptID, c.status = id, source, "", ""
		c.open()
	}
}

// prompted gives a line that is queued behind a running turn that turn's prompt ID.
func (c *claude) prompted(prompt string, ownTurn bool) {
	if c == nil {
		return
	}
	if ownTurn {
		c.promptID = newUUID()
		c.setStatus("busy", "")
	}
	c.hook("UserPromptSubmit", fields{"prompt": prompt})
	c.write(fields{"type": "user", "promptId": c.promptID, "message": fields{"role": "user", "content": prompt}})
}

func (c *claude) asked(command string) {
	if c != nil {
		c.hook("PermissionRequest", fields{"tool_name": "Bash", "tool_input": fields{"command": command}})
	}
}

func (c *claude) stopped(message, failure string, background int) {
	if c == nil {
		return
	}
	c.write(fields{"type": "assistant", "isApiErrorMessage": failure != "", "error": failure, "message": fields{
		"id": "msg_" + newUUID(), "role": "assistant", "stop_reason": "end_turn", "content": textBlock(message),
		"usage": fields{"input_tokens": 100, "output_tokens": 10},
	}})
	if failure != "" {
		c.hook("StopFailure", fields{"error": failure, "last_assistant_message": message})
		return
	}
	tasks := slices.Repeat([]fields{{"type": "shell", "status": "running"}}, background)
	c.hook("Stop", fields{"last_assistant_message": message, "background_tasks": tasks})
	c.write(fields{"type": "system", "subtype": "stop_hook_summary"})
	c.write(fields{"type": "system", "subtype": "turn_duration"})
}

// interrupted fires no hook.
func (c *claude) interrupted() {
	if c != nil {
		c.write(fields{
			"type": "user", "message": fields{"role": "user", "content": textBlock("[Request interrupted by user]")},
		})
	}
}

func textBlock(text string) []fields { return []fields{{"type": "text", "text": text}} }

func (c *claude) write(entry fields) {
	maps.Copy(entry, fields{
		"sessionId": c.id, "cwd": c.cwd, "uuid": newUUID(), "isSidechain": false, "timestamp": time.Now().UTC(),
	})
	_ = os.MkdirAll(filepath.Dir(c.transcript()), 0o700)
	script.Append(c.transcript(), entry)
}
