// Package teamfile is .mam.yaml: the team that `mam up` starts, the loop's defaults, and the user's trust in both.
package teamfile

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// Name is the file's name in the control root.
const Name = ".mam.yaml"

const formatVersion = 1

// File is the content of the team file, with each default filled in.
type File struct {
	Agents []Member `json:"agents"`
	Loop   Loop     `json:"loop"`
}

// Member is one agent.
type Member struct {
	Name        string               `json:"name" yaml:"name"`
	Kind        string               `json:"kind" yaml:"kind"`
	Role        registry.Role        `json:"role" yaml:"role"`
	Model       string               `json:"model,omitempty" yaml:"model,omitempty"`
	Permissions registry.Permissions `json:"permissions" yaml:"permissions"`
	Allow       []string             `json:"allow,omitempty" yaml:"allow,omitempty"`
	Writable    []string             `json:"writable,omitempty" yaml:"writable,omitempty"`
	Command     string               `json:"command,omitempty" yaml:"command,omitempty"`
	Args        []string             `json:"args,omitempty" yaml:"args,omitempty"`
	Worktree    string               `json:"worktree,omitempty" yaml:"worktree,omitempty"`
	// Setup is a shell command that makes a new worktree fit for work.
	Setup string `json:"setup,omitempty" yaml:"-"`
}

// Loop holds defaults for the loop's flags. What the file leaves out is nil or empty.
type Loop struct {
	Verify        string         `json:"verify,omitempty"`
	Exclude       []string       `json:"exclude,omitempty"`
	PlanTalk      *int           `json:"plan_talk,omitempty"`
	MaxLoop       *int           `json:"max_loop,omitempty"`
	MaxRebut      *int           `json:"max_rebut,omitempty"`
	MaxRebutTotal *int           `json:"max_rebut_total,omitempty"`
	MaxTokens     *int           `json:"max_tokens,omitempty"`
	Timeout       *time.Duration `json:"timeout_ns,omitempty"`
	WaitLimit     *time.Duration `json:"wait_limit_ns,omitempty"`
}

// Path is where a control root's team file is.
func Path(root workspace.Root) string { return filepath.Join(root.Dir, Name) }

// Load reads the file, trusted or not. A missing one gives an error that is fs.ErrNotExist.
func Load(root workspace.Root) (File, error) {
	content, err := text.ReadFile(Path(root), text.MiB)
	if err != nil {
		return File{}, err
	}
	file, err := parse(content, root.Dir)
	if err != nil {
		return File{}, fault.Failed.Errorf("%w", err)
	}
	return file, nil
}

// Names lists the members of a role.
func (f File) Names(role registry.Role) (names []string) {
	for _, m := range f.Agents {
		if m.Role == role {
			names = append(names, m.Name)
		}
	}
	return names
}

// Setup is the set-up command of a worktree, whichever of its members names it.
func (f File) Setup(worktree string) (command string) {
	for _, m := range f.Agents {
		if m.Worktree == worktree {
			command = cmp.Or(command, m.Setup)
		}
	}
	return command
}

// Wish is the row that a member of a trusted file asks for. It may run the verify command unasked.
func (f File) Wish(m Member) registry.Row {
	allow := m.Allow
	kind, _ := kinds.Named(m.Kind)
	shellless := m.Permissions == registry.ReadOnly && len(allow) == 0 && kind.Traits().ReadsWithoutShell
	if f.Loop.Verify != "" && !shellless && !slices.Contains(allow, f.Loop.Verify) {
		allow = slices.Concat(allow, strings.FieldsFunc(f.Loop.Verify, func(r rune) bool { return r == '\n' }))
	}
	return registry.Row{Name: m.Name, Agent: m.Kind, Role: m.Role, Settings: registry.Settings{
		Model: m.Model, Permissions: m.Permissions, Trust: true, Allow: allow, Writable: m.Writable,
		Command: m.Command, Args: m.Args, Worktree: m.Worktree,
	}}
}

// Differences names the keys in which a row is not as wished. A restart mends the loose ones, and only a new agent the fixed.
func Differences(wish, row registry.Row) (fixed, loose []string) {
	add := func(keys *[]string, key string, same bool) {
		if !same {
			*keys = append(*keys, key)
		}
	}
	want, got := wish.Settings, row.Settings
	add(&fixed, "kind", wish.Agent == row.Agent)
	add(&fixed, "role", wish.Role == row.Role)
	add(&fixed, "worktree", want.Worktree == got.Worktree)
	add(&loose, "model", want.Model == got.Model)
	add(&loose, "permissions", want.Permissions == got.Permissions)
	add(&loose, "allow", slices.Equal(want.Allow, got.Allow))
	add(&loose, "writable", slices.Equal(want.Writable, got.Writable))
	add(&loose, "command", want.Command == got.Command)
	add(&loose, "args", slices.Equal(want.Args, got.Args))
	return fixed, loose
}
