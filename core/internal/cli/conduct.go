package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// runJSON is what --json prints of a run.
type runJSON struct {
	Run     string       `json:"run"`
	Outcome loop.Outcome `json:"outcome"`
	Rounds  int          `json:"rounds"`
	Reports string       `json:"reports"`
}

// conduct takes a run from the loop lock to its exit code. prepare begins or resumes it.
func (s Streams) conduct(c *cli.Context, desk *delegation.Desk, mode loop.Mode, prepare func(*loop.Runner) error) error {
	root := desk.Team.Root
	held, err := root.TakeLoopLock(c.Context, workspace.HolderLoop)
	if err != nil {
		return err
	}
	live, endLive := s, func() {}
	if !c.Bool("detach") {
		live, endLive = s.withLiveView(desk)
	}
	runner, err := live.newRunner(c, desk, mode)
	if err == nil {
		err = prepare(runner)
	}
	if err == nil {
		err = root.DropLoopResult()
	}
	if err == nil && c.Bool("detach") {
		if err = detach(c, s, root, held, runner.Run); err == nil {
			return nil // the lock is the child's now
		}
	}
	if err != nil && !c.Bool(detachedFlag) {
		held.Release()
		endLive()
		return err
	}
	releaseStarter(c)
	var record loop.Record
	if err == nil {
		record, err = runner.Drive(c.Context)
		runner.Progress.Show(record)
	}
	result := resultOf(root, record, err)
	if saved := statefile.WriteJSON(root.LoopResult(), result); saved != nil {
		live.notef("warning: `mam loop wait` will not know this result: %v", saved)
	}
	held.Release()
	live.notify(c.Context, desk.Team, notice{Event: "run_ended", Run: result.Run, Outcome: result.Outcome, Exit: &result.Exit, Cause: result.Cause, Reports: result.Reports})
	endLive()
	if !c.Bool("json") {
		s.printSubstance(record)
	}
	return s.printResult(c, result)
}

// printSubstance prints what the caller came for, besides the outcome: the plan, or what still stands in the way.
func (s Streams) printSubstance(record loop.Record) {
	if record.Outcome == loop.Planned {
		s.printf("%s", record.CurrentPlan)
	}
	for _, objection := range record.Objections {
		if objection.Settlement == loop.Stands && (record.Outcome == loop.Rejected || record.Outcome == loop.Stalled) {
			s.printf("\nThe objection of %s:\n  | %s\n", objection.Reviewer, strings.ReplaceAll(strings.TrimSpace(objection.Text), "\n", "\n  | "))
		}
	}
}

func loopPaths(root workspace.Root, mode loop.Mode) loop.Paths {
	paths := loop.Paths{Checkpoint: root.Checkpoint(), Runs: root.State("runs"), Reports: root.Reports(), BriefOverrides: root.BriefOverrides()}
	if mode != loop.Full {
		// A review or a discussion must not displace a run that can be resumed.
		paths.Checkpoint = root.State("side-checkpoint.json")
	}
	if frozen := os.Getenv(workspace.FreezeVariable); frozen != "" {
		paths.BriefOverrides = filepath.Join(frozen, "briefs")
	}
	return paths
}

func openChanges(ctx context.Context, root workspace.Root, dir string, exclude []string) (*changes.Repo, error) {
	return changes.Open(ctx, dir, root.State("snapshots"), exclude)
}

func (s Streams) newRunner(c *cli.Context, desk *delegation.Desk, mode loop.Mode) (*loop.Runner, error) {
	root := desk.Team.Root
	team, err := loopMembers(desk.Team)
	runner := &loop.Runner{
		Desk: desk, Team: team, Paths: loopPaths(root, mode), Progress: progress{s}, Verbose: c.Bool("verbose"),
		OpenChanges: func(ctx context.Context, dir string, exclude []string) (loop.Changes, error) {
			return openChanges(ctx, root, dir, exclude)
		},
	}
	announce := desk.OnBlocked
	desk.OnBlocked = func(job delegation.Job, cause, attach string) {
		announce(job, cause, attach)
		runner.NoteBlocked(job.ID, cause, attach)
		if cause != "" {
			s.notify(c.Context, desk.Team, notice{Event: "needs_person", Run: runner.Run, Agent: job.Session, Job: job.ID, Cause: cause, Attach: attach})
		}
	}
	return runner, err
}

func loopMembers(team *session.Team) ([]loop.Member, error) {
	rows, err := registry.Load(team.Root)
	if err != nil {
		return nil, err
	}
	var members []loop.Member
	for _, row := range rows.Sessions {
		a, unfit := team.Bind(row)
		if unfit == nil && !a.Alive() {
			unfit = a.NotRunning()
		}
		members = append(members, loop.Member{Name: row.Name, Role: string(row.Role), Dir: row.Pane.Cwd, Enrolled: row.Status == registry.Running, Unfit: unfit})
	}
	return members, nil
}
