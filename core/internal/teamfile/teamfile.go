// Package teamfile is .mam.yaml: the team that `mam up` starts, the loop's defaults, and the user's trust in both.
package teamfile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// Name is the file's name in the control root.
const Name = workspace.TeamFile

const misnamed = ".mam.yml"

const formatVersion = 1

// File is the content of the team file, with each default filled in.
type File struct {
	Agents []Member `json:"agents"`
	Loop   Loop     `json:"loop"`
	// Rules names the files that every brief carries, as the user wrote their paths.
	Rules []string `json:"rules,omitempty"`
}

// Member is one agent.
type Member struct {
	Name        string               `json:"name" yaml:"name"`
	Kind        string               `json:"kind" yaml:"kind"`
	Role        registry.Role        `json:"role" yaml:"role"`
	Model       string               `json:"model,omitempty" yaml:"model,omitempty"`
	Effort      string               `json:"effort,omitempty" yaml:"effort,omitempty"`
	Permissions registry.Permissions `json:"permissions" yaml:"permissions"`
	Allow       []string             `json:"allow,omitempty" yaml:"allow,omitempty"`
	Writable    []string             `json:"writable,omitempty" yaml:"writable,omitempty"`
	Network     registry.Network     `json:"network,omitempty" yaml:"network,omitempty"`
	Command     string               `json:"command,omitempty" yaml:"command,omitempty"`
	Args        []string             `json:"args,omitempty" yaml:"args,omitempty"`
	Worktree    string               `json:"worktree,omitempty" yaml:"worktree,omitempty"`
	// Focus is what the agent is to attend to most.
	Focus string `json:"focus,omitempty" yaml:"-"`
	// Setup is a shell command that makes a new worktree fit for work.
	Setup string `json:"setup,omitempty" yaml:"-"`
	// Fallback stands in for the agent at a usage limit or a lost login.
	Fallback loop.Fallback `json:"fallback,omitzero" yaml:"-"`
}

// Loop holds the file's defaults for the loop's flags.
type Loop struct {
	loop.Settings `json:"settings"`
}

// Path is where a control root's team file is.
func Path(root workspace.Root) string { return filepath.Join(root.Dir, Name) }

// usesDefault reports whether the user's default team stands in for a file that the root lacks. A file with the
// wrong ending counts as the root's own, so that the mistake is pointed out.
func usesDefault(root workspace.Root) bool {
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	return !exists(Path(root)) && exists(workspace.DefaultTeamFile()) && !exists(filepath.Join(root.Dir, misnamed))
}

// NameIn is what messages call the file that Load reads.
func NameIn(root workspace.Root) string {
	if usesDefault(root) {
		return workspace.DefaultTeamFile()
	}
	return Name
}

// Load reads the root's file, or else the user's default team, trusted or not. If there is neither, the error is
// fs.ErrNotExist.
func Load(root workspace.Root) (File, error) {
	path := Path(root)
	if usesDefault(root) {
		path = workspace.DefaultTeamFile()
	}
	content, err := text.ReadUserFile(path, text.MiB)
	if err != nil {
		return File{}, err
	}
	file, err := parse(content, root.Dir)
	if err != nil {
		return File{}, fault.Failed.Errorf("%s", strings.ReplaceAll(err.Error(), Name, NameIn(root)))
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

// SetupFor is the set-up command for a run's own worktree: that of the run's creator, or else the file's first.
func (f File) SetupFor(creator string) (command string) {
	for _, m := range f.Agents {
		if m.Setup != "" && (command == "" || m.Name == creator) {
			command = m.Setup
		}
	}
	return command
}

// DesiredRow is the row that a member of a trusted file asks for. It may run the verify commands unasked.
func (f File) DesiredRow(m Member) registry.Row {
	allow := m.Allow
	for _, verify := range f.Loop.Over(loop.Options{}).VerifyCommands() {
		if !slices.Contains(allow, verify.Command) {
			allow = slices.Concat(allow, strings.FieldsFunc(verify.Command, func(r rune) bool { return r == '\n' }))
		}
	}
	return registry.Row{Name: m.Name, Agent: m.Kind, Role: m.Role, Settings: registry.Settings{
		Model: m.Model, Permissions: m.Permissions, Trust: true, Allow: allow, Writable: m.Writable,
		Command: m.Command, Args: m.Args, Worktree: m.Worktree, Effort: m.Effort, Network: m.Network,
	}}
}

// Differences names the keys in which a row differs from the desired one. A restart applies the loose ones.
// The fixed ones need a new agent.
func Differences(desired, row registry.Row) (fixed, loose []string) {
	add := func(keys *[]string, key string, same bool) {
		if !same {
			*keys = append(*keys, key)
		}
	}
	want, got := desired.Settings, row.Settings
	add(&fixed, "kind", desired.Agent == row.Agent)
	add(&fixed, "role", desired.Role == row.Role)
	add(&fixed, "worktree", want.Worktree == got.Worktree)
	add(&loose, "model", want.Model == got.Model)
	add(&loose, "effort", want.Effort == got.Effort)
	add(&loose, "permissions", want.Permissions == got.Permissions)
	add(&loose, "allow", slices.Equal(want.Allow, got.Allow))
	add(&loose, "writable", slices.Equal(want.Writable, got.Writable))
	add(&loose, "network", slices.Equal(want.Network, got.Network))
	add(&loose, "command", want.Command == got.Command)
	add(&loose, "args", slices.Equal(want.Args, got.Args))
	return fixed, loose
}
