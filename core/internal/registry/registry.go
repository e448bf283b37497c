// Package registry is .mam/agent-sessions.yaml: the list of resident agents.
package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	Version int `yaml:"version"`
	// Place is where the file was written. It tells a copy or a moved repository from the original.
	Place    workspace.Place `yaml:"control_root"`
	Sessions []Row           `yaml:"sessions"`
	// Protected lists the conversations that are never adopted or purged, such as a directing agent's.
	Protected []string `yaml:"orchestrator_uuids"`
	Unknown   Unknown  `yaml:",inline"`
	// Origin is set if the file was written in another folder. The next Update makes it this one's.
	Origin *workspace.Origin `yaml:"-"`
	// Recovered is set if the file is gone, and the rows come from its spare copy. The next Update writes it again.
	Recovered bool `yaml:"-"`
}

// Load reads the registry. A file that cannot be read is an error, and never an empty team.
func Load(root workspace.Root) (*Registry, error) { return read(root, parseOnce) }

func read(root workspace.Root, parse func(workspace.Root, string) (*Registry, error)) (*Registry, error) {
	content, err := text.ReadFile(root.Registry(), sizeLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return survivors(root), nil
	} else if err != nil {
		return nil, err
	}
	registry, err := parse(root, content)
	if err != nil {
		return nil, err
	}
	registry.relocate(root)
	return registry, nil
}

// LoadRow reads the row of one agent.
func LoadRow(root workspace.Root, name string) (Row, error) {
	registry, err := Load(root)
	if err != nil {
		return Row{}, err
	}
	return registry.Get(name)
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
	registry.Place = root.Place()
	var content bytes.Buffer
	encoder := yaml.NewEncoder(&content)
	encoder.SetIndent(2)
	if err := encoder.Encode(registry); err != nil {
		return err
	}
	if content.Len() > sizeLimit {
		return fmt.Errorf("%s would grow over its limit of 16 MiB; remove terminated rows from it", root.Registry())
	}
	if err := statefile.Write(root.Registry(), content.Bytes()); err != nil {
		return err
	}
	registry.saveSpare(root, content.Bytes())
	return nil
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

// ErrNoAgent is in Get's error.
var ErrNoAgent = errors.New("no agent is named")

// Get is Find with an error that lists the names there are.
func (r *Registry) Get(name string) (Row, error) {
	if row := r.Find(name); row != nil {
		return *row, nil
	}
	if len(r.Sessions) == 0 {
		return Row{}, fmt.Errorf("%w %q, and there is none yet; start a team with `mam up` or `mam create`",
			ErrNoAgent, name)
	}
	var names []string
	for _, row := range r.Sessions {
		names = append(names, row.Name)
	}
	known := text.Line(strings.Join(names, ", "), 300)
	return Row{}, fmt.Errorf("%w %q; `mam status` lists %s", ErrNoAgent, name, known)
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
