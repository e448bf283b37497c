package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

func loopCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name:      "loop",
		Usage:     "have a task implemented and reviewed; exit 0 means that exactly the files on disk are approved",
		ArgsUsage: "[TASK]",
		Flags: runFlags(loop.Full,
			switchFlag("resume", "go on with the last run that was not approved, or with the run in the argument"),
			switchFlag("fresh", "accept, without a review, the edits that earlier runs left unapproved"),
			textFlag("note", "tell the agents `TEXT`; with --resume it answers an agent's question"),
			keepFlag(),
			textFlag("plan-file", "build the plan in `FILE`, in place of the planner's first one"),
			switchFlag("detach", "return once the run has started; 'mam loop wait' gives its result"),
			&cli.BoolFlag{Name: app.DetachedFlag, Hidden: true},
		),
		Subcommands: loopControls(s),
		Action:      inRoot(s.runLoop),
	}
}

func (s Streams) runLoop(c *cli.Context, root workspace.Root) error {
	request, err := loopRequest(c)
	if err == nil && c.IsSet("task-file") {
		request.Task, err = promptFrom(c, "task", "task-file")
	}
	if err == nil && c.IsSet("plan-file") {
		request.Plan, err = readInput(c, "plan", c.String("plan-file"))
	}
	if err != nil {
		return err
	}
	s.notePlanTalkWithoutPlan(c)
	return s.run(c, root, request)
}

// loopRequest checks the command line. It reads no file, because run_loop.sh has it checked beforehand, and a pipe can
// be read only once.
func loopRequest(c *cli.Context) (request app.RunRequest, err error) {
	word, err := argument(c)
	switch {
	case err != nil:
		return request, err
	case c.Bool("resume") && c.Bool("fresh"):
		return request, usagef(c, "--resume and --fresh contradict each other")
	case c.Bool("keep") && c.String("note") == "":
		return request, usagef(c, "--keep goes with --note")
	}
	if request, err = optionsRequest(c, loop.Full); err != nil {
		return request, err
	}
	request.Resume, request.Fresh, request.Keep = c.Bool("resume"), c.Bool("fresh"), c.Bool("keep")
	if request.Note, err = noteFrom(c); err != nil {
		return request, err
	}
	if c.IsSet("task") {
		if request.Task, err = promptFrom(c, "task", "task-file"); err != nil {
			return request, err
		}
	}
	err = takeTask(c, word, &request)
	return request, err
}

// notePlanTalkWithoutPlan warns of a flag that would otherwise do nothing in silence.
func (s Streams) notePlanTalkWithoutPlan(c *cli.Context) {
	hasPlan := c.Bool("plan") || c.Bool("approve-plan") || c.IsSet("plan-file") || c.Bool("resume")
	if c.IsSet("plan-talk") && !hasPlan {
		s.notef("warning: --plan-talk does nothing, because there is no plan to talk over; add --plan")
	}
}

// takeTask reads the command's argument: with --resume the name of a run, and otherwise the task.
func takeTask(c *cli.Context, word string, request *app.RunRequest) (err error) {
	hasTask := c.IsSet("task") || c.IsSet("task-file")
	switch resume := c.Bool("resume"); {
	case resume && len(strings.Fields(word)) == 1:
		request.Run = word
	case word == "" && !resume && !hasTask:
		return usagef(c, "the task is missing; give it as the argument, or give either --task or --task-file")
	case word == "":
	case hasTask:
		return usagef(c, "unexpected argument %q: that is a second task, and `mam queue FILE` runs several", word)
	case c.App.Command(word) != nil: // A slip such as `mam loop status` must not start a paid run.
		return usagef(c, "%q is a command, and no task; did you mean `mam %[1]s`?", word)
	default:
		request.Task, err = readText(c, "task", "the task", strings.NewReader(word))
	}
	return err
}
