package doctor

import (
	"context"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

// sandboxes probes once for each kind in the team. It passes over files that cannot be read, as leftovers does.
func sandboxes(ctx context.Context, root workspace.Root) (f findings) {
	var probed []string
	for _, row := range teamRows(root) {
		kind, err := kinds.Named(row.Agent)
		in := agent.Instance{Row: row}
		in.Pane.Cwd = root.Dir
		installed := err == nil && (row.Settings.Command != "" || kind.OnPath())
		if !installed || !kind.Confines(in) || slices.Contains(probed, kind.Name) {
			continue
		}
		probed = append(probed, kind.Name)
		if err := kind.CheckSandbox(ctx, in); err != nil {
			f.addMissingSandbox(kind, err)
		}
	}
	if len(probed) == 0 {
		return nil
	}
	return f.of("sandbox", "works for "+strings.Join(probed, ", "))
}

// teamRows are the agents of the team file, and those that run. An untrusted file could name any command.
func teamRows(root workspace.Root) (rows []registry.Row) {
	file, err := teamfile.Trusted(root)
	if err != nil {
		file, _ = teamfile.Load(root)
		file.Agents = slices.DeleteFunc(file.Agents, func(m teamfile.Member) bool { return m.Command != "" })
	}
	for _, member := range file.Agents {
		rows = append(rows, file.DesiredRow(member))
	}
	if known, err := registry.Load(root); err == nil {
		rows = append(rows, known.Running()...)
	}
	return rows
}

func (f *findings) addMissingSandbox(kind agent.Kind, err error) {
	cause, remedy, _ := strings.Cut(text.Line(err.Error(), 1000), "; ")
	if kind.NeedsSandbox {
		f.add(Problem, remedy, "%s cannot start without its sandbox: %s", kind.Name, cause)
	} else {
		f.add(Warning, remedy, "%s has no sandbox, so it runs only the commands that you allow: %s", kind.Name, cause)
	}
}
