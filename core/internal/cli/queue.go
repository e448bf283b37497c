package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/workspace"
)

func queueCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "queue", ArgsUsage: "FILE",
		Usage: "run each task of a Markdown backlog, and commit it if it is approved; exit 0 only if all are",
		Flags: withoutFlags(runFlags(loop.Full,
			switchFlag("keep-context", "go on in the agents' conversations, and begin no new ones for each task"),
			switchFlag("dry-run", "list the tasks, and run none"),
			switchFlag("fresh", "accept, unreviewed, what an earlier run has committed without an approval"),
			textFlag("note", "tell the agents `TEXT` for each task"),
			switchFlag("detach", "return once the first task has started; 'mam loop wait' gives the result"),
			&cli.BoolFlag{Name: app.DetachedFlag, Hidden: true},
		), "task", "task-file"),
		Action: inRoot(s.runQueue),
	}
}

func queueRequest(c *cli.Context) (request app.QueueRequest, err error) {
	if request.File, err = argument(c); err != nil {
		return request, err
	}
	if request.File == "" {
		return request, usagef(c, "FILE is missing")
	}
	if request.RunRequest, err = runRequest(c, loop.Full); err != nil {
		return request, err
	}
	request.KeepContext, request.Fresh = c.Bool("keep-context"), c.Bool("fresh")
	request.Note, err = noteFrom(c)
	return request, err
}

func (s Streams) runQueue(c *cli.Context, root workspace.Root) error {
	request, err := queueRequest(c)
	if err != nil {
		return err
	}
	if err := app.RefuseIfRolledBack(root, "`mam queue`"); err != nil && !c.Bool("dry-run") {
		return err
	}
	s.notePlanTalkWithoutPlan(c)
	if c.Bool("dry-run") || c.Bool("detach") && !c.Bool(app.DetachedFlag) {
		return s.listOrDetachQueue(c, root, request)
	}
	return s.live(c, root, &request.RunRequest, func(mam *app.App) (present.Output, error) {
		work := mam.RunQueue
		if c.Bool(app.DetachedFlag) {
			work = mam.RunQueueAsChild
		}
		ended, err := work(c.Context, request)
		return present.EndedQueue(ended), err
	})
}

func (s Streams) listOrDetachQueue(c *cli.Context, root workspace.Root, request app.QueueRequest) error {
	mam, err := app.Open(root, user{s})
	if err != nil {
		return err
	}
	if c.Bool("dry-run") {
		queue, err := mam.ReadQueue(request)
		if err != nil {
			return err
		}
		return s.show(c, present.Tasks(queue))
	}
	detached, err := mam.DetachQueue(request, commandLine(c))
	if err != nil {
		return err
	}
	return s.show(c, present.DetachedQueue(detached))
}
