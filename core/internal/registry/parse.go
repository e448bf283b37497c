package registry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

func parse(path, content string) (*Registry, error) {
	var document yaml.Node
	var registry Registry
	err := yaml.Unmarshal([]byte(content), &document)
	if err == nil {
		err = document.Decode(&registry)
	}
	if err != nil {
		return nil, statefile.Damaged(path, text.Line(err.Error(), 200))
	}
	if err := statefile.CheckVersion(path, cmp.Or(registry.Version, version), version); err != nil {
		return nil, err
	}
	if err := registry.gatherRows(&document); err != nil {
		return nil, statefile.Damaged(path, text.Line(err.Error(), 200))
	}
	registry.Version = version
	return &registry, nil
}

// gatherRows moves in the rows that older registries list under "<multiplexer>_sessions", and checks every row.
func (r *Registry) gatherRows(document *yaml.Node) error {
	listed := false
	for _, top := range document.Content {
		for i := 0; i+1 < len(top.Content); i += 2 {
			key := top.Content[i].Value
			mux, older := strings.CutSuffix(key, "_sessions")
			if older = older && slices.Contains(olderLists, key); older {
				var rows []Row
				if err := top.Content[i+1].Decode(&rows); err != nil {
					return err
				}
				for _, row := range rows {
					row.Mux = cmp.Or(row.Mux, mux)
					r.Sessions = append(r.Sessions, row)
				}
				delete(r.Unknown, key)
			}
			listed = listed || older || key == "sessions"
		}
	}
	if !listed {
		return fmt.Errorf("it has no list of sessions")
	}
	for i := range r.Sessions {
		if err := r.Sessions[i].normalise(); err != nil {
			return fmt.Errorf("row %d %w", i+1, err)
		}
	}
	return nil
}

var olderLists = []string{"tmux_sessions", "herdr_sessions"}

func (r *Row) normalise() error {
	r.Agent = strings.ToLower(r.Agent)
	r.Role = Role(strings.ToLower(string(r.Role)))
	r.Status = Status(strings.ToLower(string(r.Status)))
	if r.Name == "" {
		return fmt.Errorf("has no name")
	}
	if !slices.Contains([]Status{Running, Stopped, Terminated}, r.Status) {
		return fmt.Errorf("has the status %q, not running, stopped or terminated", r.Status)
	}
	if server, named := r.Unknown[r.Mux+"_server"].(string); named {
		r.Server = cmp.Or(r.Server, server)
	}
	// The older key goes once it is read, or it would bring the ID back after a purge.
	for _, key := range slices.Sorted(maps.Keys(r.Unknown)) {
		if id, set := r.Unknown[key].(string); set && (key == r.Agent+"_session_id_own" || key == r.Agent+"_conversation_id_own") {
			r.ConversationID = cmp.Or(r.ConversationID, id)
			delete(r.Unknown, key)
		}
	}
	return nil
}
