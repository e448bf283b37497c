// Package registry is .mam/agent-sessions.yaml: the list of resident agents.
package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/workspace"
)

const (
	version      = 1
	sizeLimit    = 16 * text.MiB
	lockPatience = time.Minute
)

// Registry is the content of the file.
type Registry struct {
	Version  int   `yaml:"version"`
	Sessions []Row `yaml:"sessions"`
	// Orchestrators are the conversations of directing agents: never adopted, never purged.
	Orchestrators []string `yaml:"orchestrator_uuids"`
	Unknown       Unknown  `yaml:",inline"`
}

// Load reads the registry. Only a missing file is an empty team.
func Load(root workspace.Root) (*Registry, error) { return read(root, parseOnce) }

func read(root workspace.Root, parse func(path, content string) (*Registry, error)) (*Registry, error) {
	content, err := text.ReadFile(root.Registry(), sizeLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return &Registry{Version: version}, nil
	} else if err != nil {
		return nil, err
	}
	return parse(root.Registry(), content)
}

// LoadSettled is Load after the change that is under way, if there is one.
func LoadSettled(ctx context.Context, root workspace.Root) (*Registry, error) {
	held, err := lock.Acquire(ctx, root.Lock("registry"), lock.Shared, lockPatience)
	if err != nil {
		return nil, err
	}
	defer held.Release()
	return Load(root)
}

// Update changes the registry under its lock. An error from change leaves the file as it was.
func Update(ctx context.Context, root workspace.Root, change func(*Registry) error) error {
	held, err := lock.Acquire(context.WithoutCancel(ctx), root.Lock("registry"), lock.Exclusive, lockPatience)
	if err != nil {
		return err
	}
	defer held.Release()
	registry, err := read(root, parse)
	if err != nil {
		return err
	}
	if err := change(registry); err != nil {
		return err
	}
	var content bytes.Buffer
	encoder := yaml.NewEncoder(&content)
	encoder.SetIndent(2)
	if err := encoder.Encode(registry); err != nil {
		return err
	}
	if content.Len() > sizeLimit {
		return fmt.Errorf("%s would grow over its limit of 16 MiB; remove terminated rows from it", root.Registry())
	}
	return statefile.Write(root.Registry(), content.Bytes())
}

// Find returns the row with this name, or nil.
func (r *Registry) Find(name string) *Row {
	for i := range r.Sessions {
		if r.Sessions[i].Name == name {
			return &r.Sessions[i]
		}
	}
	return nil
}

// IsOrchestrator reports whether a conversation is a directing agent's.
func (r *Registry) IsOrchestrator(id string) bool { return listed(r.Orchestrators, id) }

// listed forgives the ways in which people copy an ID, since a miss could cost a conversation.
func listed(ids []string, id string) bool {
	return id != "" && slices.ContainsFunc(ids, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), id) })
}

// ErrNoAgent is in Get's error.
var ErrNoAgent = errors.New("no agent is named")

// Get is Find with an error that lists the names there are.
func (r *Registry) Get(name string) (Row, error) {
	if row := r.Find(name); row != nil {
		return *row, nil
	}
	if len(r.Sessions) == 0 {
		return Row{}, fmt.Errorf("%w %q, and there is none yet; start a team with `mam up` or `mam create`", ErrNoAgent, name)
	}
	var names []string
	for _, row := range r.Sessions {
		names = append(names, row.Name)
	}
	return Row{}, fmt.Errorf("%w %q; `mam status` lists %s", ErrNoAgent, name, text.Line(strings.Join(names, ", "), 300))
}

// Put adds the row, or replaces its namesake.
func (r *Registry) Put(row Row) {
	if found := r.Find(row.Name); found != nil {
		*found = row
		return
	}
	r.Sessions = append(r.Sessions, row)
}

// Running lists the rows whose status is running.
func (r *Registry) Running() []Row {
	var running []Row
	for _, row := range r.Sessions {
		if row.Status == Running {
			running = append(running, row)
		}
	}
	return running
}
