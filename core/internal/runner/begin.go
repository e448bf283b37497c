package runner

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

// Start is what only the beginning of a run needs to know.
type Start struct {
	Options loop.Options
	// NotAsked lists the team's reviewers who are not running.
	NotAsked []string
	// Fresh accepts the unapproved edits in the tree without a review, and passes over a damaged checkpoint.
	Fresh bool
	// Base is the ref that a review compares with. It is empty for HEAD.
	Base  string
	Rules []loop.Rule
	// Run is the ID that the caller has saved for the run, if it has.
	Run string
	// Change is brought into the tree in place of a creator's work, and Summary describes it.
	Change  changes.Change
	Summary string
	Words
	Review
}

// Words are what the user says as a run begins or resumes.
type Words struct {
	Note string
	// Keep adds the note to those that every later run is given.
	Keep bool
	// Plan is the user's own plan.
	Plan string
}

// Begin saves the first state of a new run, and makes it the current one.
func (r *Runner) Begin(ctx context.Context, start Start) (err error) {
	if start.Options, err = ExcludeOwnOutput(ctx, r.Root, start.Options); err != nil {
		return err
	}
	record := loop.Record{
		Run: cmp.Or(start.Run, delegation.NewID()), Options: start.Options, Root: r.Root.Dir, Started: r.Clock.Now(),
		NotAsked: start.NotAsked, CurrentPlan: start.Plan, CreatorSummary: start.Summary,
	}
	if err := r.open(ctx, record, r.overridesDir()); err != nil {
		return err
	}
	if _, err := r.EndEarlierRun(ctx, start); err != nil {
		return err
	}
	record.Options.GuidanceHash = r.guidanceHash()
	if record.Options.Mode == loop.ReviewOnly {
		err = r.beginReview(ctx, &record, start)
	} else {
		err = r.tree.chooseBase(ctx, &record, start)
	}
	if err != nil {
		return err
	}
	if start.Options.Commit {
		if record.Branch, err = r.tree.repo.Branch(ctx); err != nil {
			return err
		}
	}
	if record.Sequence, err = r.Store.Enter(ctx, record.Run); err != nil {
		return err
	}
	if err := r.Store.KeepBriefs(record.Run, r.briefs.overrides); err != nil {
		return err
	}
	if err := r.Store.KeepRules(record.Run, start.Rules); err != nil {
		return err
	}
	r.state, r.rules = loop.Start(record, r.tree.restoreOf(start.Change)), start.Rules
	r.showRemarks(0)
	if err := r.addNote(ctx, start.Words); err != nil {
		return err
	}
	if err := r.saveIfGoing(); err != nil {
		return err
	}
	return r.Store.MakeCurrent(r.state.Record)
}

// overridesDir is the copy that run_loop.sh made of the user's briefs, where there is one.
func (r *Runner) overridesDir() string {
	if frozen := os.Getenv(workspace.FreezeVariable); frozen != "" {
		return filepath.Join(frozen, "briefs")
	}
	return r.Root.BriefOverrides()
}

// open refuses a run whose notes, briefs or working tree cannot be used, before any agent is asked.
func (r *Runner) open(ctx context.Context, record loop.Record, overrides string) (err error) {
	if _, err = r.Store.KeptNotes(); err == nil {
		r.briefs, err = loadBriefs(overrides)
	}
	if err == nil {
		r.tree, err = openTree(ctx, r.Root, r.Store, record)
	}
	if err != nil {
		return fault.Refused.Errorf("%w", err)
	}
	return nil
}

// EndEarlierRun cancels the open jobs of the run that a new one displaces, and returns that run if there is one.
func (r *Runner) EndEarlierRun(ctx context.Context, start Start) (*loop.State, error) {
	if err := adoptFormat1(ctx, r.Root, r.Store); err != nil {
		return nil, err
	}
	if err := r.Store.Migrate(start.Options.Mode); err != nil {
		return nil, err
	}
	earlier, err := r.Store.Current(start.Options.Mode)
	if errors.Is(err, fs.ErrNotExist) || err != nil && start.Fresh {
		return nil, nil
	}
	for _, pending := range earlier.Pending {
		if err == nil {
			_, err = r.cancel(ctx, pending.Job)
		}
	}
	return &earlier, err
}

// Resume takes up a saved run under options that the user may have amended. The note answers an open question.
func (r *Runner) Resume(ctx context.Context, state loop.State, options loop.Options, words Words) (err error) {
	if options, err = ExcludeOwnOutput(ctx, r.Root, options); err != nil {
		return err
	}
	r.state = state
	state.Options = options
	if err := r.open(ctx, state.Record, r.Store.Briefs(state.Run)); err != nil {
		return err
	}
	if state.Question != "" && words.Note == "" {
		return fault.NeedsPerson.Errorf("%s", state.OpenQuestion())
	}
	if err := adoptFormat1(ctx, r.Root, r.Store); err != nil {
		return err
	}
	if err := r.reenter(ctx, options); err != nil {
		return err
	}
	if err := r.addNote(ctx, words); err != nil {
		return err
	}
	if r.rules, err = r.Store.Rules(state.Record); err != nil {
		return err
	}
	if err := r.takeEditedPlan(); err != nil {
		return err
	}
	if words.Plan != "" {
		r.apply(loop.PlanEdited{Plan: words.Plan})
	}
	for _, pending := range state.Pending {
		if pending.Job == "" || pending.Answer != nil {
			continue
		}
		seen, err := r.takeOver(ctx, pending.Job)
		if err != nil {
			return err
		}
		r.apply(seen)
	}
	sequence, err := r.Store.Enter(ctx, state.Run)
	if err != nil {
		return err
	}
	r.apply(loop.Resumed{Options: options, Sequence: sequence})
	// The checkpoint comes first: a run that is saved as going, but is not the current one, could not be resumed.
	if err := r.Store.MakeCurrent(r.state.Record); err != nil {
		return err
	}
	return r.saveIfGoing()
}

func (r *Runner) addNote(ctx context.Context, words Words) error {
	if words.Note == "" {
		return nil
	}
	if words.Keep {
		if err := r.Store.Keep(ctx, r.state.Question, words.Note); err != nil {
			return err
		}
	}
	return r.Store.AddNote(r.state.Run, r.state.Question, words.Note)
}
