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
)

var latest struct {
	sync.Mutex
	content  string
	registry *Registry
}

// parseOnce spares a round of N reviewers 2N parses of the same N rows. Each caller gets its own copies of them.
func parseOnce(path, content string) (*Registry, error) {
	latest.Lock()
	defer latest.Unlock()
	if latest.registry == nil || latest.content != content {
		registry, err := parse(path, content)
		if err != nil {
			return nil, err
		}
		latest.content, latest.registry = content, registry
	}
	own := *latest.registry
	own.Sessions = slices.Clone(own.Sessions)
	return &own, nil
}

func parse(path, content string) (*Registry, error) {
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
	if err := registry.gatherRows(&document); err != nil {
		return nil, statefile.Damaged(path, text.Line(err.Error(), 200))
	}
	registry.Version = version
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

// gatherRows moves in the rows that older registries list under "<multiplexer>_sessions", and checks every row.
func (r *Registry) gatherRows(document *yaml.Node) error {
	found := false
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
			found = found || older || key == "sessions"
		}
	}
	if !found {
		return fmt.Errorf("it has no list of sessions")
	}
	for i := range r.Sessions {
		if err := r.Sessions[i].normalise(); err != nil {
			return fmt.Errorf("row %d %w", i+1, err)
		}
	}
	r.renameNamesakes()
	return nil
}

// renameNamesakes makes each name mean one row, whatever happens to that row later. Older registries
// may repeat a name: the running row keeps it, else the last, and the others become NAME~2, NAME~3.
func (r *Registry) renameNamesakes() {
	keeper := map[string]*Row{}
	for i := range r.Sessions {
		if row := &r.Sessions[i]; keeper[row.Name] == nil || keeper[row.Name].Status != Running {
			keeper[row.Name] = row
		}
	}
	suffix := map[string]int{}
	for i := range r.Sessions {
		row := &r.Sessions[i]
		for name := row.Name; keeper[row.Name] != row; {
			suffix[name]++
			if row.Name = fmt.Sprintf("%s~%d", name, suffix[name]+1); keeper[row.Name] == nil {
				keeper[row.Name] = row
			}
		}
	}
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
	r.Server = cmp.Or(r.Server, r.Unknown[r.Mux+"_server"].text())
	// The older key goes once it is read, or it would bring the ID back after a purge.
	for _, key := range []string{r.Agent + "_conversation_id_own", r.Agent + "_session_id_own"} {
		r.ConversationID = cmp.Or(r.ConversationID, r.Unknown[key].text())
		delete(r.Unknown, key)
	}
	return nil
}
