package registry

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/workspace"
)

var latest struct {
	sync.Mutex
	root     workspace.Root
	content  string
	registry *Registry
}

// parseOnce keeps the last result, because a review round reads the same file twice for each reviewer. Each caller
// gets its own copies of the rows.
func parseOnce(root workspace.Root, content string) (*Registry, error) {
	latest.Lock()
	defer latest.Unlock()
	if latest.registry == nil || latest.root != root || latest.content != content {
		registry, err := parse(root, content)
		if err != nil {
			return nil, err
		}
		latest.root, latest.content, latest.registry = root, content, registry
	}
	own := *latest.registry
	own.Sessions = slices.Clone(own.Sessions)
	return &own, nil
}

func parse(root workspace.Root, content string) (*Registry, error) {
	path := root.Registry()
	var document yaml.Node
	var registry Registry
	decoder := yaml.NewDecoder(strings.NewReader(content))
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		err = errors.New("it is empty")
	} else if err == nil {
		err = cmp.Or(document.Decode(&registry), checkNothingFollows(decoder))
	}
	if err != nil {
		return nil, statefile.Damaged(path, text.Line(err.Error(), 200))
	}
	if err := statefile.CheckVersion(path, cmp.Or(registry.Version, version), version); err != nil {
		return nil, err
	}
	if err := registry.checkRows(&document); err != nil {
		return nil, statefile.Damaged(path, text.Line(err.Error(), 200))
	}
	registry.Version = version
	registry.migrate(root)
	return &registry, nil
}

// checkNothingFollows keeps a rewrite from dropping what stands after a "---".
func checkNothingFollows(decoder *yaml.Decoder) error {
	for {
		var more any
		if err := decoder.Decode(&more); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || more != nil {
			return errors.New("it holds more than one YAML document")
		}
	}
}

// checkRows refuses a file without a list of rows, and a row that no command could act on.
func (r *Registry) checkRows(document *yaml.Node) error {
	var keys map[string]yaml.Node
	if err := document.Decode(&keys); err != nil {
		return err
	}
	older, err := r.gatherOlderRows(keys)
	if err != nil {
		return err
	}
	if _, listed := keys["sessions"]; !listed && !older {
		return errors.New("it has no list of sessions")
	}
	for i := range r.Sessions {
		if err := r.Sessions[i].normalise(); err != nil {
			return fmt.Errorf("row %d %w", i+1, err)
		}
	}
	return nil
}

func (r *Row) normalise() error {
	r.Agent = strings.ToLower(r.Agent)
	r.Role = Role(strings.ToLower(string(r.Role)))
	r.Status = Status(strings.ToLower(string(r.Status)))
	if r.Name == "" {
		return errors.New("has no name")
	}
	if !slices.Contains([]Status{Running, Stopped, Terminated}, r.Status) {
		return fmt.Errorf("has the status %q, not running, stopped or terminated", r.Status)
	}
	return nil
}
