package registry

import (
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/base/proc"
)

// Status is where a row stands in its life cycle.
type Status string

// A stopped row can be resumed; a terminated one was purged.
const (
	Running    Status = "running"
	Stopped    Status = "stopped"
	Terminated Status = "terminated"
)

// Role is an agent's part in the loop. A row's role never changes.
type Role string

// The roles.
const (
	Planner  Role = "planner"
	Creator  Role = "creator"
	Reviewer Role = "reviewer"
)

// Levels lists the permissions, the narrowest first.
var Levels = []Permissions{ReadOnly, Workspace, Full}

// Roles lists the roles in the order of their work.
var Roles = []Role{Planner, Creator, Reviewer}

// Permissions is what an agent may do without asking.
type Permissions string

// The permission levels.
const (
	ReadOnly  Permissions = "read-only"
	Workspace Permissions = "workspace"
	Full      Permissions = "full"
)

// DefaultPermissions let only a creator write.
func (r Role) DefaultPermissions() Permissions {
	if r == Creator {
		return Workspace
	}
	return ReadOnly
}

// Row is one resident agent.
type Row struct {
	Name   string `yaml:"name"`
	Agent  string `yaml:"agent"`
	Role   Role   `yaml:"role"`
	Status Status `yaml:"status"`
	// Instance is new at each create, and stays through stop and resume.
	Instance       string `yaml:"instance"`
	ConversationID string `yaml:"conversation_id"`
	// Earlier holds the conversations that this agent began and has since left.
	Earlier []string `yaml:"earlier_conversation_ids,omitempty"`
	// Borrowed holds the conversations that a person opened in the pane. They are never purged.
	Borrowed []string `yaml:"borrowed_conversation_ids,omitempty"`
	// Used is the last conversation known to have had a turn. If that one is not stored, it was lost.
	Used     string   `yaml:"used_conversation_id,omitempty"`
	Mux      string   `yaml:"mux"`
	Server   string   `yaml:"server"`
	Socket   string   `yaml:"socket,omitempty"`
	Label    string   `yaml:"label"`
	Pane     Pane     `yaml:"pane"`
	Settings Settings `yaml:"settings"`
	// Owner is set for an agent that MAM started for one purpose, and names it. No other run chooses that agent.
	Owner string `yaml:"started_for,omitempty"`
	// StopReason says why the row is not running.
	StopReason string `yaml:"stop_reason,omitempty"`
	// Displaced is cleared when the agent is launched again.
	Displaced Displacement `yaml:"displaced,omitempty"`
	Unknown   Unknown      `yaml:",inline"`
}

// Pane is where an agent runs. Mark and Start tell the pane and the process from later ones with the same numbers.
type Pane struct {
	ID    string `yaml:"id"`
	PID   int    `yaml:"pid"`
	Cwd   string `yaml:"cwd"`
	Mark  string `yaml:"mark,omitempty"`
	Start string `yaml:"start,omitempty"`
	// Inode is that of Cwd at the launch. The agent stays in that folder even if another takes its path.
	Inode   uint64  `yaml:"inode,omitempty"`
	Unknown Unknown `yaml:",inline"`
}

// Settings is how an agent was launched. Resume and reset launch it the same way.
type Settings struct {
	Model       string      `yaml:"model,omitempty" json:"model,omitempty"`
	Effort      string      `yaml:"effort,omitempty" json:"effort,omitempty"`
	Permissions Permissions `yaml:"permissions,omitempty" json:"permissions,omitempty"`
	Trust       bool        `yaml:"trust,omitempty" json:"trust,omitempty"`
	Allow       []string    `yaml:"allow,omitempty" json:"allow,omitempty"`
	Writable    []string    `yaml:"writable,omitempty" json:"writable,omitempty"`
	Network     Network     `yaml:"network,omitempty" json:"network,omitempty"`
	Command     string      `yaml:"command,omitempty" json:"command,omitempty"`
	Args        []string    `yaml:"args,omitempty" json:"args,omitempty"`
	Worktree    string      `yaml:"worktree,omitempty" json:"worktree,omitempty"`
	// Home holds HOME and the variables that move the CLI's files, as they were at launch. Empty means unset.
	Home    map[string]string `yaml:"home,omitempty" json:"home,omitempty"`
	Unknown Unknown           `yaml:",inline" json:"-"`
}

// Process is the agent's process.
func (r Row) Process() proc.ID { return proc.ID{PID: r.Pane.PID, Start: r.Pane.Start} }

// WorksIn compares real paths. dir is one already.
func (r Row) WorksIn(dir string) bool {
	cwd, err := filepath.EvalSymlinks(r.Pane.Cwd)
	return err == nil && cwd == dir
}

// Owns reports whether this agent began a conversation.
func (r Row) Owns(id string) bool { return listed(r.OwnConversations(), id) }

// Borrows reports whether a person opened a conversation in this agent's pane.
func (r Row) Borrows(id string) bool { return listed(r.Borrowed, id) }

// OwnConversations lists the conversations that this agent began.
func (r Row) OwnConversations() []string {
	all := append(slices.Clone(r.Earlier), r.ConversationID)
	return slices.DeleteFunc(all, func(id string) bool { return id == "" || r.Borrows(id) })
}

// Follow moves the row to conversation id, which the agent either began itself or was shown by a person.
func (r *Row) Follow(id string, began bool) {
	if id == r.ConversationID {
		return
	}
	own := r.OwnConversations()
	if !began && !r.Owns(id) && !r.Borrows(id) {
		r.Borrowed = append(slices.Clone(r.Borrowed), id) // copies of the row share the list
	}
	r.Earlier = slices.DeleteFunc(own, func(earlier string) bool { return earlier == id })
	r.ConversationID = id
}
