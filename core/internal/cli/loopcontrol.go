package cli

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/workspace"
)

func loopControls(s Streams) []*cli.Command {
	return []*cli.Command{
		{
			Name: "wait", Usage: "wait for the run, and exit with its code, or with 124 if --timeout comes first",
			ArgsUsage: "[RUN]",
			Flags:     []cli.Flag{spanFlag("timeout", 0, "stop waiting after `SECONDS`"), jsonFlag()},
			Action:    inRoot(withArgument(s.runLoopWait)),
		},
		{
			Name: "stop", Usage: "stop the run; `mam loop --resume` goes on with it", ArgsUsage: "[RUN]",
			Action: inRoot(withArgument(s.runLoopStop)),
		},
		{
			Name: "note", Usage: "tell the agents of a run something, from their next jobs on", ArgsUsage: "[RUN] TEXT",
			Flags:  []cli.Flag{keepFlag()},
			Action: inRoot(s.runLoopNote),
		},
	}
}

func (s Streams) runLoopWait(c *cli.Context, root workspace.Root, name string) error {
	patience := time.Duration(math.MaxInt64)
	if c.IsSet("timeout") {
		patience = spanOf(c, "timeout")
	}
	ended, err := app.WaitForRun(c.Context, root, name, patience)
	if fault.KindOf(err) == fault.StillRunning {
		return errors.Join(err, s.show(c, present.GoingRun(ended.Record)))
	} else if err != nil {
		return err
	}
	if ended.Queue != nil {
		return s.show(c, present.EndedQueue(app.EndedQueue{Queue: *ended.Queue, Result: ended.Result}))
	}
	return s.show(c, present.EndedRun(ended.EndedRun))
}

func (s Streams) runLoopStop(c *cli.Context, root workspace.Root, name string) error {
	stopped, resume, err := app.StopRun(c.Context, root, name)
	switch {
	case stopped && resume == "":
		s.printf("the loop has stopped")
	case stopped:
		s.printf("the loop has stopped; `%s` goes on", resume)
	case err == nil:
		s.printf("no loop is running")
	}
	return err
}

func (s Streams) runLoopNote(c *cli.Context, root workspace.Root) error {
	words, keep := c.Args().Slice(), c.Bool("keep")
	if len(words) > 0 && words[len(words)-1] == "--keep" { // The parser has stopped at the note's first word.
		words, keep = words[:len(words)-1], true
	}
	name := ""
	if len(words) > 1 && app.NamesRun(root, words[0]) {
		name, words = words[0], words[1:]
	}
	note := strings.TrimSpace(strings.Join(words, " "))
	if note == "" {
		return usagef(c, "the note is empty")
	}
	if keep {
		file, err := app.KeepNote(c.Context, root, note)
		if err == nil {
			s.printf("the note goes into every brief of every run from now on; to change it, edit %s", file)
		}
		return err
	}
	err := app.AddNote(root, name, note)
	if err == nil {
		s.printf("the note goes into every brief from now on")
	}
	return err
}

func keepFlag() cli.Flag { return switchFlag("keep", "keep the note for every later run too") }
