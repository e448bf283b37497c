package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/workspace"
)

func jobCommand(s Streams) *cli.Command {
	jobFlags := []cli.Flag{textFlag("job", "the job's `ID`"), jsonFlag()}
	logFlags := []cli.Flag{jobFlags[0], switchFlag("list", "list the jobs"), jsonFlag()}
	command := func(name, args, usage string, run appAction, flags ...cli.Flag) *cli.Command {
		return &cli.Command{Name: name, ArgsUsage: args, Usage: usage, Flags: flags, Action: s.withApp(run)}
	}
	word := func(name, args, usage string) *cli.Command {
		return &cli.Command{Name: name, ArgsUsage: args, Usage: "for agents: " + usage, Action: inRoot(s.runJobWord)}
	}
	return &cli.Command{Name: "job", Usage: "give an agent a job, and follow it", Subcommands: []*cli.Command{
		command("submit", "", "give an agent a job, wait, and print its report", s.runSubmit, submitFlags()...),
		command("status", "[ID]", "show a job; it changes nothing", s.runJobStatus, jobFlags...),
		command("list", "", "list the jobs", s.runJobList, jsonFlag()),
		command("wait", "[ID]", "wait for a job and print its report; without one, for every open job",
			s.runJobWait, jobFlags...),
		command("logs", "[ID]", "show what has happened to a job", s.runJobLogs, logFlags...),
		command("cancel", "[ID]", "end a job and interrupt its agent", s.runJobCancel, jobFlags...),
		word("start", "ID", "say that the work has begun"),
		word("progress", "ID TEXT", "say how the work goes"),
		word("done", "ID", "say that the report is written"),
		word("fail", "ID TEXT", "say why the job cannot be done"),
	}}
}

// jobID takes the ID from --job or the argument.
func jobID(c *cli.Context) (string, error) {
	id, err := argument(c)
	if id = cmp.Or(c.String("job"), id); err != nil || id == "" {
		return "", usagef(c, "give one job ID")
	}
	return id, nil
}

func (s Streams) runJobStatus(c *cli.Context, mam *app.App) error {
	id, err := jobID(c)
	if err != nil {
		return err
	}
	job, err := mam.Job(c.Context, id)
	if err != nil {
		return err
	}
	return s.show(c, present.Job(job))
}

func (s Streams) runJobList(c *cli.Context, mam *app.App) error {
	jobs, err := mam.AllJobs(c.Context)
	if err != nil {
		return err
	}
	return s.show(c, present.Jobs(jobs))
}

func (s Streams) runJobWait(c *cli.Context, mam *app.App) error {
	if c.IsSet("job") || c.Args().Present() {
		id, err := jobID(c)
		if err != nil {
			return err
		}
		return s.awaitJob(c, mam, id)
	}
	open, err := mam.Jobs.OpenJobs(c.Context)
	for _, job := range open {
		err = errors.Join(err, s.awaitJob(c, mam, job.ID))
	}
	return err
}

func (s Streams) awaitJob(c *cli.Context, mam *app.App, id string) error {
	job, err := mam.AwaitJob(c.Context, id)
	return s.printOutcome(c, mam, job, err)
}

// printOutcome prints a job's report, and passes on the error that the job ended with.
func (s Streams) printOutcome(c *cli.Context, mam *app.App, job delegation.Job, failure error) (err error) {
	report := ""
	switch job.Status {
	case "": // The job was never made.
		return failure
	case delegation.Completed:
		if report, err = mam.Jobs.Report(job.ID); err != nil {
			return err
		}
	}
	return errors.Join(failure, s.show(c, present.JobReport(job, report)))
}

func (s Streams) runJobLogs(c *cli.Context, mam *app.App) error {
	if c.Bool("list") {
		return s.runJobList(c, mam)
	}
	id, err := jobID(c)
	if err != nil {
		return err
	}
	events, err := mam.Jobs.Events(id)
	if err != nil {
		return err
	}
	return s.show(c, present.JobEvents(events))
}

func (s Streams) runJobCancel(c *cli.Context, mam *app.App) error {
	id, err := jobID(c)
	if err != nil {
		return err
	}
	job, err := mam.CancelJob(c.Context, id)
	if err != nil {
		return err
	}
	return s.show(c, present.Job(job))
}

// runJobWord passes on what an agent says of its job. No signal cuts it short.
func (s Streams) runJobWord(c *cli.Context, root workspace.Root) error {
	ctx, id, words := context.WithoutCancel(c.Context), c.Args().First(), strings.Join(c.Args().Tail(), " ")
	if id == "" || (words != "") != strings.HasSuffix(c.Command.ArgsUsage, "TEXT") {
		return usagef(c, "expected %s", c.Command.ArgsUsage)
	}
	mam, err := app.OpenForAgent(root, user{s})
	if err != nil {
		return err
	}
	switch c.Command.Name {
	case "start":
		return mam.Jobs.Progress(ctx, id, "begun")
	case "progress":
		return mam.Jobs.Progress(ctx, id, words)
	case "fail":
		return mam.Jobs.Fail(ctx, id, words)
	}
	if err := mam.Jobs.Done(ctx, id); err != nil {
		return err
	}
	s.printf("job %s is completed", id)
	return nil
}
