package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
)

// placeRun says whether a new run commits, and gives it a working tree and agents of its own where it needs them.
func (a *App) placeRun(options *loop.Options, request RunRequest) error {
	if options.Steps && !options.Plan && request.Plan == "" {
		return fault.Usage.Errorf("--steps needs a plan; add --plan or --plan-file")
	}
	options.Commit = options.Commit || options.Steps || options.Worktree != "" || request.held != nil
	if options.Worktree != "" {
		options.Dir = a.Root.Worktree(options.Worktree)
		options.Owner = ownerName(filepath.Base(options.Dir))
	}
	if request.dir == "" {
		return nil
	}
	// A landing must happen in the caller's tree, also if the team is down or its creator works elsewhere.
	team, err := a.loadRoster()
	if err != nil {
		return err
	}
	here := slices.DeleteFunc(team.running(registry.Creator), func(name string) bool {
		return !team.rows.Find(name).WorksIn(request.dir) || name != cmp.Or(options.Creator, name)
	})
	if options.Dir = request.dir; len(here) > 0 {
		options.Creator = here[0]
	} else {
		options.Owner = landingOwner(request.dir)
	}
	return nil
}

// landingOwner owns the agents that a landing in dir starts for itself.
func landingOwner(dir string) string { return "land-" + hashOf(dir)[:6] }

// ownerName fits a branch into the names of agents.
func ownerName(branch string) string {
	const longest = 60
	fit := []rune(strings.Map(func(r rune) rune {
		if session.CheckName("a"+string(r)) != nil {
			return '-'
		}
		return r
	}, branch))
	return string(fit[max(0, len(fit)-longest):])
}

// addBacklog keeps a queue's file out of the run's change, so that the user may edit it meanwhile.
func addBacklog(options *loop.Options, file string) (err error) {
	if file == "" {
		return nil
	}
	if options.Backlog, err = filepath.Rel(options.Dir, file); filepath.IsLocal(options.Backlog) {
		options.Exclude = append(slices.Clone(options.Exclude), changes.PatternFor(options.Backlog))
	}
	return err
}

// prepareStart gets the working tree and the agents of a new run ready. A tree that is not clean is refused before
// any agent is touched.
func (a *App) prepareStart(ctx context.Context, options *loop.Options, request RunRequest) error {
	if err := a.prepareWorktree(ctx, options); err != nil {
		return err
	}
	if err := runner.CheckClean(ctx, a.Root, *options); err != nil {
		return err
	}
	switch {
	case options.Owner != "":
		return a.startOwnAgents(ctx, options, !request.keepContext)
	case request.newConversations:
		return a.beginNewConversations(ctx, *options)
	}
	return nil
}

func (a *App) prepareResume(ctx context.Context, options *loop.Options) error {
	if err := a.prepareWorktree(ctx, options); err != nil || options.Owner == "" {
		return err
	}
	return a.startOwnAgents(ctx, options, false)
}

// prepareWorktree makes the run's worktree and sets it up, as far as that has not been done.
func (a *App) prepareWorktree(ctx context.Context, options *loop.Options) error {
	if options.Worktree == "" {
		return nil
	}
	file, err := teamfile.Trusted(a.Root)
	if err != nil {
		return err
	}
	store := a.runs().OfWorktree(options.Worktree)
	if _, missing := os.Stat(options.Dir); missing != nil {
		store.ForgetSetupFiles()
	}
	member := Member{Setup: file.SetupFor(options.TeamName(options.Creator))}
	member.Row.Settings.Worktree = options.Worktree
	if err := (&folderPreparer{app: a}).prepare(ctx, member); err != nil || member.Setup == "" {
		return err
	}
	options.SetupFiles, err = store.SetupFiles(func() ([]string, error) {
		repo, err := runner.OpenChanges(ctx, a.Root, *options)
		if err != nil {
			return nil, err
		}
		return repo.Uncommitted(ctx, changes.Local{})
	})
	return err
}

// lockGit keeps apart the commands that add or remove worktrees, since git cannot do two such things at once.
func (a *App) lockGit(ctx context.Context) (*lock.Lock, error) {
	held, err := lock.Acquire(ctx, a.Root.Lock("git"), lock.Exclusive, time.Hour)
	if errors.Is(err, lock.ErrHeld) {
		return nil, fault.Refused.Errorf("another command has been adding a worktree for an hour; stop it first")
	}
	return held, err
}
