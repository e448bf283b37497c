package runner

import (
	"context"
	"path/filepath"
	"sync"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// tree is the working tree of a run.
type tree struct {
	repo  *changes.Repo
	store runstore.Store

	// view is the latest look, with the stray files that the rules have not been told of. Effects that use it never
	// run at the same time.
	view changes.View
	// resumed is set if the run's earlier snapshots were taken by another process, perhaps before a power cut.
	resumed bool

	diffs diffs

	unseenMutex sync.Mutex
	// unseen holds what reviewers must be told about a tree besides its diff. It is valid until the next look, since
	// an ignored file can change while the tree stays the same.
	unseen map[string]string
}

// OpenChanges opens a working tree for snapshots as a run with these options sees it.
func OpenChanges(ctx context.Context, root workspace.Root, options loop.Options) (*changes.Repo, error) {
	return changes.Open(ctx, options.Dir, root.State("snapshots"), options.Exclude)
}

// OpenForRun is OpenChanges for the run itself. If its creator has a worktree and no sandbox that keeps it there,
// the main checkout is watched too. Otherwise the user is free to work in the main checkout meanwhile.
func OpenForRun(ctx context.Context, root workspace.Root, options loop.Options) (*changes.Repo, error) {
	repo, err := OpenChanges(ctx, root, options)
	if err != nil || options.Mode != loop.Full || options.Dir == root.Dir || isConfined(root, options.Creator) {
		return repo, err
	}
	// The control root need not be a repository if the creator works in one below it.
	if main, err := changes.Open(ctx, root.Dir, root.State("snapshots"), options.Exclude); err == nil {
		repo.GuardMainCheckout(main, filepath.Join(options.Dir, options.Backlog))
	}
	return repo, nil
}

func isConfined(root workspace.Root, name string) bool {
	row, err := registry.LoadRow(root, name)
	if err != nil {
		return false
	}
	kind, err := kinds.Named(row.Agent)
	return err == nil && kind.Confines(agent.Instance{Row: row})
}

func openTree(ctx context.Context, root workspace.Root, store runstore.Store, record loop.Record) (*tree, error) {
	repo, err := OpenForRun(ctx, root, record.Options)
	return &tree{repo: repo, store: store, diffs: diffs{repo: repo}, unseen: map[string]string{}}, err
}

// watchFor says whose the tree's next changes are, going by the creator's latest job.
// afterAnswer applies once the creator has answered, and so has surely stopped.
func watchFor(state loop.State, afterAnswer changes.Watch) changes.Watch {
	watch := afterAnswer
	for _, job := range state.Jobs {
		switch {
		case job.Agent != state.Options.Creator:
		case job.Status == delegation.Running:
			watch = changes.CreatorWorking
		case job.Status == delegation.Completed:
			watch = afterAnswer
		default:
			watch = changes.CreatorIdle
		}
	}
	return watch
}

// beginTurn comes before each job in which the creator is to edit the tree.
func (t *tree) beginTurn(ctx context.Context) error {
	if t.repo.HeadMoved() {
		return t.update(ctx, changes.CreatorWorking)
	}
	return t.repo.BeginTurn(ctx)
}

func (t *tree) update(ctx context.Context, watch changes.Watch) error {
	view, err := t.repo.Look(ctx, t.view.Base, watch)
	if err == nil {
		view.Stray = append(t.view.Stray, view.Stray...)
		t.view = view
	}
	return err
}
