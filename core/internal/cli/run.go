package cli

import (
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/view"
	"multi-agent-mux/core/internal/workspace"
)

// run takes a request to its exit code, or with --detach as far as its start.
func (s Streams) run(c *cli.Context, root workspace.Root, request app.RunRequest) error {
	rolledBack, err := app.UsesShellLoop(root)
	if err != nil {
		return err
	}
	inShell := rolledBack && request.Mode == loop.Full && !c.Bool(app.DetachedFlag)
	if inShell || c.Bool("detach") {
		return s.handOverRun(c, root, request, inShell)
	}
	return s.live(c, root, &request, func(mam *app.App) (present.Output, error) {
		work := mam.Run
		if c.Bool(app.DetachedFlag) {
			work = mam.RunAsChild
		}
		ended, err := work(c.Context, request)
		return present.EndedRun(ended), err
	})
}

// handOverRun leaves a run to a child, to the shell loop, or to a child that is the shell loop.
func (s Streams) handOverRun(c *cli.Context, root workspace.Root, request app.RunRequest, inShell bool) error {
	mam, err := app.Open(root, user{s})
	if err != nil {
		return err
	}
	if !c.Bool("detach") {
		return mam.RunShellLoop(c.Context, request, c.Bool("json"))
	}
	detach := mam.DetachRun
	if inShell {
		detach = mam.DetachShellLoop
	}
	detached, err := detach(c.Context, request)
	if err != nil {
		return err
	}
	return s.show(c, present.DetachedRun(detached))
}

// live shows the notes of some work above a live board of its run, unless either stream goes to a file or to another
// program. The result follows once the board is gone.
func (s Streams) live(
	c *cli.Context, root workspace.Root, request *app.RunRequest, work func(*app.App) (present.Output, error),
) error {
	out, err := s.workOnBoard(root, request, work)
	if err != nil {
		return err
	}
	return s.show(c, out)
}

func (s Streams) workOnBoard(
	root workspace.Root, request *app.RunRequest, work func(*app.App) (present.Output, error),
) (present.Output, error) {
	if isTerminal(s.Out) {
		s.screen = view.Open(s.Err)
	}
	if s.screen != nil {
		defer s.screen.Close()
		request.Show = func(record loop.Record) {
			s.screen.Show(func(now time.Time) view.Board { return view.Run(record, now) })
		}
	}
	mam, err := app.Open(root, user{s})
	if err != nil {
		return present.Output{}, err
	}
	return work(mam)
}
