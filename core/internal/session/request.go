package session

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/mux/backends"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

const (
	maxNameLength = 128
	maxSlugLength = 100
)

// Plan checks the desired row of a new agent and fills in its defaults. It changes nothing.
// Agent and Role are required; Pane.Cwd is the workspace.
func (t *Team) Plan(desired registry.Row) (registry.Row, error) {
	row := desired
	kind, err := kinds.Named(desired.Agent)
	if err != nil {
		return row, fault.Usage.Errorf("%w", err)
	}
	row.Agent = kind.Name
	if row.Role = registry.Role(strings.ToLower(string(desired.Role))); !slices.Contains(registry.Roles, row.Role) {
		return row, fault.Usage.Errorf("unknown role %q; choose planner, creator or reviewer", desired.Role)
	}
	if row.Pane.Cwd, err = workspace.RealDir(cmp.Or(desired.Pane.Cwd, t.Root.Dir)); err != nil {
		return row, fault.Usage.Errorf("the workspace %w", err)
	}
	slug := slugOf(row.Pane.Cwd)
	row.Name = cmp.Or(desired.Name, slug+"-"+string(row.Role)+"-"+row.Agent)
	row.Label = cmp.Or(desired.Label, slug)
	row.Instance = cmp.Or(desired.Instance, uuid.NewString())
	if err := CheckName(row.Name); err != nil {
		return row, err
	}
	if err := planSettings(&row, kind); err != nil {
		return row, err
	}
	return row, t.planServer(&row)
}

func planSettings(row *registry.Row, kind agent.Kind) error {
	settings := &row.Settings
	settings.Permissions = cmp.Or(settings.Permissions, row.Role.DefaultPermissions())
	switch {
	case !slices.Contains(registry.Levels, settings.Permissions):
		return fault.Usage.Errorf("unknown permissions %q; choose read-only, workspace or full", settings.Permissions)
	case kind.Executable == "" && strings.TrimSpace(settings.Command) == "":
		return fault.Usage.Errorf("a %s agent needs --command: the command line that starts it", row.Agent)
	}
	if err := kind.CheckNetwork(settings.Network, settings.Permissions); err != nil {
		return fault.Usage.Errorf("%w", err)
	}
	if settings.Home == nil {
		settings.Home = currentHome(kind)
	}
	return nil
}

func (t *Team) planServer(row *registry.Row) error {
	backend, err := backends.Choose(cmp.Or(row.Mux, t.Settings.Get("MAM_MUX")))
	if err != nil {
		return err
	}
	row.Mux = backend.Name()
	configured := t.Settings.Get(strings.ToUpper(row.Mux) + "_SERVER_NAME")
	at := mux.Address{Name: cmp.Or(row.Server, configured), Socket: row.Socket}
	if callers, _, inside := backend.Caller(); inside && at.Name == "" {
		at = callers
	}
	if at.Socket == "" {
		if at, err = backend.Locate(cmp.Or(at.Name, defaultServer)); err != nil {
			return fault.Usage.Errorf("%w", err)
		}
	}
	row.Server, row.Socket = at.Name, at.Socket
	return nil
}

// unfitForName picks the characters that would be ambiguous in a list of reviewers, a tag or "multiplexer:name".
func unfitForName(r rune) bool {
	return unicode.IsSpace(r) || !unicode.IsGraphic(r) || strings.ContainsRune(`,:/\[]`, r)
}

// CheckName refuses a name that no agent can have.
func CheckName(name string) error {
	tooLong := utf8.RuneCountInString(name) > maxNameLength
	if tooLong || strings.ContainsFunc(name, unfitForName) || strings.HasPrefix(name, "-") {
		return fault.Usage.Errorf(`the name %q cannot be used; give up to %d characters with no space, `+
			`none of ,:/\[] and no leading -`, name, maxNameLength)
	}
	return nil
}

func slugOf(dir string) string {
	slug := []rune(strings.Map(func(r rune) rune {
		if r == '_' || unfitForName(r) {
			return '-'
		}
		return unicode.ToLower(r)
	}, filepath.Base(filepath.Dir(dir))+"-"+filepath.Base(dir)))
	return cmp.Or(strings.TrimLeft(string(slug[max(0, len(slug)-maxSlugLength):]), "-"), "mam")
}
