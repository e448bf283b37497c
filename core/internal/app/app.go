// Package app has one function for each thing that a user can ask of MAM. It takes the locks and connects the
// packages below it, and returns their own types. It parses no flag and prints no result.
package app

import (
	"context"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

// User is the person or the program that gave the command. Its methods may be called concurrently.
type User interface {
	// Notef shows a line of progress or a warning.
	Notef(format string, args ...any)
	// Confirm returns a fault.Unconfirmed unless a person says yes. The error names the flag that answers instead.
	Confirm(ctx context.Context, question, flag string) error
}

// App is MAM in one repository, for one command.
type App struct {
	Root workspace.Root
	Team *session.Team
	Jobs *delegation.Service
	user User
}

// FindRoot returns the control root that the caller is in, with its folder for state ready.
func FindRoot() (workspace.Root, error) {
	root, err := workspace.Find()
	if err != nil {
		return root, err
	}
	return root, root.Prepare()
}

// BeginRoot is FindRoot for a command that needs no installation: it also begins in any git repository.
func BeginRoot() (workspace.Root, error) {
	root, err := workspace.FindOrBegin()
	if err != nil {
		return root, err
	}
	return root, root.Prepare()
}

// Open reads the repository's settings, and connects its team with its jobs.
func Open(root workspace.Root, user User) (*App, error) {
	a, err := OpenForAgent(root, user)
	if err != nil {
		return nil, err
	}
	root.Remember()
	return a, a.claimState(context.Background())
}

// OpenForAgent is Open for what an agent says of its job. The job's submitter has opened the repository before, so
// the registry need not be read to see whether it has been moved or copied.
func OpenForAgent(root workspace.Root, user User) (*App, error) {
	settings, err := root.Settings()
	if err != nil {
		return nil, err
	}
	if settings.RepositoryNotify != "" {
		settings.Trust(teamfile.TrustedNotify(root))
	}
	team := &session.Team{Root: root, Settings: settings, Notef: user.Notef}
	jobs, err := delegation.NewService(team)
	if err != nil {
		return nil, err
	}
	return &App{Root: root, Team: team, Jobs: jobs, user: user}, nil
}
