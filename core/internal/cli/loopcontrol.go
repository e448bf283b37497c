package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

func loopControls(s Streams) []*cli.Command {
	return []*cli.Command{
		{
			Name: "wait", Usage: "wait for the run and exit with its code; 124 while it goes on",
			Flags:  []cli.Flag{spanFlag("timeout", 0, "stop waiting after `SECONDS`"), jsonFlag()},
			Action: inRoot(func(c *cli.Context, root workspace.Root) error { return runLoopWait(c, s, root) }),
		},
		{
			Name: "stop", Usage: "stop the run, as SIGTERM does; it can be resumed",
			Action: inRoot(func(c *cli.Context, root workspace.Root) error { return runLoopStop(c, s, root) }),
		},
		{
			Name: "note", Usage: "add guidance to the running loop's next briefs", ArgsUsage: "TEXT",
			Action: inRoot(func(c *cli.Context, root workspace.Root) error { return runLoopNote(c, s, root) }),
		},
	}
}

const forever = time.Duration(math.MaxInt64)

func runLoopWait(c *cli.Context, s Streams, root workspace.Root) error {
	patience := forever
	if c.IsSet("timeout") {
		patience = spanOf(c, "timeout")
	}
	if err := root.AwaitLoopEnd(c.Context, patience); errors.Is(err, lock.ErrHeld) {
		return fault.StillRunning.Errorf("the run goes on%s; wait again", whereItStands(root))
	} else if err != nil {
		return err
	}
	var result runResult
	if err := statefile.ReadJSON(root.LoopResult(), resultVersion, &result); errors.Is(err, fs.ErrNotExist) {
		return errors.New("no run has left a result: none was started, or it was killed; `mam loop --resume` goes on with a killed one")
	} else if err != nil {
		return err
	}
	if result.Side {
		return fmt.Errorf("the last run, %s, was no loop but a review or a discussion; `mam report` shows it", result.Run)
	}
	if result.Outcome == loop.Approved {
		repo, err := openChanges(c.Context, root, result.Dir, result.Exclude)
		if err != nil {
			return err
		}
		if now, err := repo.Snapshot(c.Context); err != nil {
			return err
		} else if now != result.Tree {
			result.Outcome, result.Exit, result.Cause = loop.TreeChanged, 1, "the run was approved, but the tree has changed since; `mam review` judges it as it is now"
		}
	}
	return s.printResult(c, result)
}

func whereItStands(root workspace.Root) string {
	record, err := loop.ReadRecord(root.Checkpoint())
	if err != nil {
		return ""
	}
	stands := fmt.Sprintf(" (round %d, %s)", record.Iteration, record.Step)
	for _, job := range record.Jobs {
		if job.Blocked != "" {
			stands += fmt.Sprintf("; %s needs a person (%s): %s", job.Agent, job.Blocked, job.Attach)
		}
	}
	return stands
}

func runningLoop(root workspace.Root) (workspace.Holder, bool) {
	holder, held := root.LoopHolder()
	return holder, held && holder.Name == workspace.HolderLoop
}

func runLoopStop(c *cli.Context, s Streams, root workspace.Root) error {
	holder, running := runningLoop(root)
	if !running {
		s.printf("no loop is running")
		return nil
	}
	proc.Signal([]proc.ID{holder.ID}, syscall.SIGTERM)
	if err := root.AwaitLoopEnd(c.Context, time.Minute); err != nil {
		return fmt.Errorf("the loop (pid %d) has not stopped: %w", holder.PID, err)
	}
	s.printf("the loop has stopped; `mam loop --resume` goes on")
	return nil
}

func runLoopNote(c *cli.Context, s Streams, root workspace.Root) error {
	note := strings.TrimSpace(strings.Join(c.Args().Slice(), " "))
	if note == "" {
		return usagef(c, "the note is empty")
	}
	if _, running := runningLoop(root); !running {
		return errors.New("no loop is running; a stopped one takes a note with `mam loop --resume --note TEXT`")
	}
	if err := loop.AddNote(loopPaths(root, loop.Full), note); err != nil {
		return err
	}
	s.printf("the note goes into every brief from now on")
	return nil
}
