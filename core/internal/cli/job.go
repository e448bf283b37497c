package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
)

func jobCommand(s Streams) *cli.Command {
	jobFlag := &cli.StringFlag{Name: "job", Usage: "the job's `ID`"}
	subcommand := func(name, args, usage string, run func(*cli.Context, Streams, *delegation.Desk) error, flags ...cli.Flag) *cli.Command {
		return &cli.Command{
			Name: name, ArgsUsage: args, Usage: usage, Flags: flags,
			Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return run(c, s, desk) }),
		}
	}
	return &cli.Command{Name: "job", Usage: "give an agent a job, and follow it", Subcommands: []*cli.Command{
		subcommand("submit", "", "give an agent a job, wait, and print its report", runSubmit, submitFlags()...),
		subcommand("status", "[ID]", "show a job; it changes nothing", runJobStatus, jobFlag, jsonFlag()),
		subcommand("list", "", "list the jobs", runJobList, jsonFlag()),
		subcommand("wait", "[ID]", "wait for a job and print its report; without one, for every open job", runJobWait, jobFlag, jsonFlag()),
		subcommand("logs", "[ID]", "show what has happened to a job", runJobLogs, jobFlag, &cli.BoolFlag{Name: "list", Usage: "list the jobs"}, jsonFlag()),
		subcommand("cancel", "[ID]", "end a job and interrupt its agent", runJobCancel, jobFlag, jsonFlag()),
		subcommand("start", "ID", "for agents: say that the work has begun", runJobWord),
		subcommand("progress", "ID TEXT", "for agents: say how the work goes", runJobWord),
		subcommand("done", "ID", "for agents: say that the report is written", runJobWord),
		subcommand("fail", "ID TEXT", "for agents: say why the job cannot be done", runJobWord),
	}}
}

// jobID takes the ID from --job or the argument. --json may follow the argument.
func jobID(c *cli.Context) (string, error) {
	if c.NArg() == 2 && c.Args().Get(1) == "--json" {
		return c.Args().First(), c.Set("json", "true")
	}
	if id := cmp.Or(c.String("job"), c.Args().First()); id != "" && c.NArg() <= 1 {
		return id, nil
	}
	return "", usagef(c, "give one job ID")
}

func runJobStatus(c *cli.Context, s Streams, desk *delegation.Desk) error {
	id, err := jobID(c)
	if err != nil {
		return err
	}
	job, err := desk.Peek(c.Context, id)
	if err != nil {
		return err
	}
	return s.printJob(c, desk.Counted(job))
}

func (s Streams) printJob(c *cli.Context, job delegation.Job) error {
	if c.Bool("json") {
		return s.printJSON(job)
	}
	s.printf("%s", jobTable([]delegation.Job{job}))
	if job.Detail != "" {
		s.printf("%s", job.Detail)
	}
	return nil
}

func jobTable(jobs []delegation.Job) string {
	rows := [][]string{{"ID", "KIND", "SESSION", "STATUS", "REASON", "PARENT", "TOKENS"}}
	for _, job := range jobs {
		tokens := "unknown"
		if job.Tokens != nil {
			tokens = strconv.FormatInt(*job.Tokens, 10)
		}
		rows = append(rows, []string{job.ID, string(job.Kind), job.Session, string(job.Status), job.Reason, job.Parent, tokens})
	}
	return table(rows)
}

func runJobList(c *cli.Context, s Streams, desk *delegation.Desk) error {
	jobs, err := desk.All()
	for i := 0; err == nil && i < len(jobs); i++ {
		if jobs[i].Open() {
			jobs[i], err = desk.Peek(c.Context, jobs[i].ID)
		}
		jobs[i] = desk.Counted(jobs[i])
	}
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return s.printJSON(map[string]any{"jobs": jobs})
	}
	s.printf("%s", jobTable(jobs))
	return nil
}

func runJobWait(c *cli.Context, s Streams, desk *delegation.Desk) error {
	if c.IsSet("job") || c.Args().Present() {
		id, err := jobID(c)
		if err != nil {
			return err
		}
		return s.awaitJob(c, desk, id)
	}
	open, err := desk.OpenJobs(c.Context)
	for _, job := range open {
		err = errors.Join(err, s.awaitJob(c, desk, job.ID))
	}
	return err
}

func (s Streams) awaitJob(c *cli.Context, desk *delegation.Desk, id string) error {
	job, err := desk.Wait(c.Context, id)
	if err == nil {
		err = job.Err()
	}
	return s.printOutcome(c, desk, job, err)
}

// printOutcome prints a job's report, and passes on the error that the job ended with.
func (s Streams) printOutcome(c *cli.Context, desk *delegation.Desk, job delegation.Job, failure error) (err error) {
	report := ""
	if job.Status == delegation.Completed {
		if report, err = desk.Report(job.ID); err != nil {
			return err
		}
	}
	if c.Bool("json") && job.Status != "" {
		err = s.printJSON(struct {
			delegation.Job
			Report string `json:"report"`
		}{job, report})
	} else if report != "" {
		s.printf("%s", strings.TrimSuffix(report, "\n"))
	}
	return errors.Join(failure, err)
}

func runJobLogs(c *cli.Context, s Streams, desk *delegation.Desk) error {
	if c.Bool("list") {
		return runJobList(c, s, desk)
	}
	id, err := jobID(c)
	if err != nil {
		return err
	}
	events, err := desk.Events(id)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return s.printJSON(map[string]any{"events": append([]delegation.Event{}, events...)})
	}
	for _, event := range events {
		s.printf("%s", strings.TrimSpace(event.At.Local().Format(time.DateTime)+"  "+event.Event+"  "+event.Detail))
	}
	return nil
}

func runJobCancel(c *cli.Context, s Streams, desk *delegation.Desk) error {
	id, err := jobID(c)
	if err != nil {
		return err
	}
	job, err := desk.Cancel(c.Context, id)
	if err != nil {
		return err
	}
	if job.Status != delegation.Cancelled {
		return fault.Failed.Errorf("job %s has already ended as %s (%s)", id, job.Status, job.Reason)
	}
	return s.printJob(c, job)
}

// runJobWord passes on what an agent says of its job. No signal cuts it short.
func runJobWord(c *cli.Context, s Streams, desk *delegation.Desk) error {
	ctx, id, words := context.WithoutCancel(c.Context), c.Args().First(), strings.Join(c.Args().Tail(), " ")
	if id == "" || (words != "") != strings.HasSuffix(c.Command.ArgsUsage, "TEXT") {
		return usagef(c, "expected %s", c.Command.ArgsUsage)
	}
	switch c.Command.Name {
	case "start":
		return desk.Progress(ctx, id, "begun")
	case "progress":
		return desk.Progress(ctx, id, words)
	case "fail":
		return desk.Fail(ctx, id, words)
	}
	if err := desk.Done(ctx, id); err != nil {
		return err
	}
	s.printf("job %s is completed", id)
	return nil
}
