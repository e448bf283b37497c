package teamfile

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// proposal is the file with a place for the agents, and one for a verify command.
//
//go:embed proposal.txt
var proposal string

// proposedReviewers is as many as a new user is likely to want to pay for.
const proposedReviewers = 2

// Propose writes a team file where there is none: of the agents that the root has already, else of the CLIs on PATH.
func Propose(root workspace.Root) error {
	if _, err := os.Stat(filepath.Join(root.Dir, misnamed)); err == nil {
		return fmt.Errorf("the team file is %s; rename %s", Name, misnamed)
	}
	members, err := enrolled(root)
	if err == nil && len(members) == 0 {
		members, err = fromPath()
	}
	if err != nil {
		return err
	}
	var agents bytes.Buffer
	encoder := yaml.NewEncoder(&agents)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string][]Member{"agents": members}); err != nil {
		return err
	}
	file, err := os.OpenFile(Path(root), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, proposal, &agents, likelyTests(root))
	return errors.Join(err, file.Close())
}

func enrolled(root workspace.Root) (members []Member, err error) {
	rows, err := registry.Load(root)
	if err != nil {
		return nil, err
	}
	for _, row := range rows.Sessions {
		if s := row.Settings; row.Status != registry.Terminated && row.Role != "" && row.Owner == "" {
			members = append(members, Member{
				Name: row.Name, Kind: row.Agent, Role: row.Role, Model: s.Model,
				Permissions: cmp.Or(s.Permissions, row.Role.DefaultPermissions()),
				Allow:       s.Allow, Writable: s.Writable, Command: s.Command, Args: s.Args, Worktree: s.Worktree,
				Effort: s.Effort, Network: s.Network,
			})
		}
	}
	return members, nil
}

func fromPath() ([]Member, error) {
	found := kinds.OnPath()
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no %s, and no agent CLI on PATH to propose a team from; install one of %s",
			Name, strings.Join(kinds.Executables(), ", "))
	}
	creator := found[0]
	reviewers := slices.DeleteFunc(slices.Clone(found), func(kind agent.Kind) bool {
		return kind.Vendor == creator.Vendor
	})
	if len(reviewers) == 0 {
		reviewers = found[len(found)-1:]
	}
	members := []Member{proposed(creator, registry.Creator)}
	for _, reviewer := range reviewers[:min(len(reviewers), proposedReviewers)] {
		members = append(members, proposed(reviewer, registry.Reviewer))
	}
	return members, nil
}

func proposed(kind agent.Kind, role registry.Role) Member {
	return Member{
		Name: defaultName(role, kind.Name), Kind: kind.Name, Role: role, Permissions: role.DefaultPermissions(),
	}
}

func defaultName(role registry.Role, kind string) string { return string(role) + "-" + kind }

// likelyTests only ever goes into a comment: a guess must not run a stranger's code.
func likelyTests(root workspace.Root) string {
	for _, sign := range [][2]string{
		{"go.mod", "go test ./..."}, {"Cargo.toml", "cargo test"}, {"package.json", "npm test"},
		{"pyproject.toml", "pytest"},
	} {
		if _, err := os.Stat(filepath.Join(root.Dir, sign[0])); err == nil {
			return sign[1]
		}
	}
	return "make test"
}
