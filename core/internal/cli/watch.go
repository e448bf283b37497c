package cli

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/wake"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/view"
	"multi-agent-mux/core/internal/workspace"
)

// watchPoll finds what changes no state file: an agent that starts to work, a run that is killed.
const watchPoll = 2 * time.Second

// runWatch is `mam status --watch`. It ends only by a signal.
func runWatch(c *cli.Context, s Streams, desk *delegation.Desk) error {
	if c.Bool("json") {
		return usagef(c, "--watch and --json contradict each other")
	}
	show := s.boardPrinter()
	if screen := view.Open(s.Out); screen != nil {
		defer screen.Close()
		show = screen.Show
	}
	waker := wake.New()
	defer waker.Close()
	waker.Watch(desk.Team.Root.State())
	ctx := c.Context
	for ctx.Err() == nil {
		if board := currentBoard(ctx, desk); ctx.Err() == nil {
			show(board)
		}
		_ = waker.Wait(ctx, watchPoll)
	}
	return exitStatus(exitCode(context.Cause(ctx)))
}

// boardPrinter prints a board as plain lines, when it differs from the last one.
func (s Streams) boardPrinter() func(func(time.Time) view.Board) {
	last := ""
	return func(board func(time.Time) view.Board) {
		if lines := strings.Join(board(time.Time{}).Lines(math.MaxInt32, math.MaxInt32, false), "\n"); lines != last {
			last = lines
			s.printf("%s\n", lines)
		}
	}
}

func currentBoard(ctx context.Context, desk *delegation.Desk) func(time.Time) view.Board {
	root := desk.Team.Root
	title, subtitle := "No run is going", lastRunLine(root)
	if holder, held := root.LoopHolder(); held {
		for _, path := range checkpoints(root) {
			// An older checkpoint is a stopped run's. The shell loop and a reset write none.
			if record, err := loop.ReadRecord(path); err == nil && record.Timestamp.After(holder.Started) {
				return func(now time.Time) view.Board { return view.Run(record, now) }
			}
		}
		title, subtitle = fmt.Sprintf("A %s is going (pid %d)", holder.Name, holder.PID), ""
	}
	team, err := teamStatus(ctx, desk)
	if err != nil {
		subtitle = err.Error()
	} else if len(team) == 0 {
		subtitle = noAgentYet
	}
	members := make([]view.Member, len(team))
	for i, a := range team {
		members[i] = view.Member{
			Name: a.Name, Kind: a.Agent, Role: string(a.Role), Drift: string(a.Drift), Job: a.Job, State: a.State, Stopped: a.Status != registry.Running,
		}
	}
	return func(time.Time) view.Board { return view.Team(title, subtitle, members) }
}

func checkpoints(root workspace.Root) []string {
	return []string{loopPaths(root, loop.Full).Checkpoint, loopPaths(root, loop.ReviewOnly).Checkpoint}
}

func lastRunLine(root workspace.Root) string {
	var result runResult
	if statefile.ReadJSON(root.LoopResult(), resultVersion, &result) == nil {
		return "Last run: " + result.Outcome.Words() + ". `mam report` has the details."
	}
	if record, err := loop.ReadRecord(root.Checkpoint()); err == nil && record.Outcome == "" {
		return "The last run was killed. `mam loop --resume` goes on with it."
	}
	return ""
}
