package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
)

func loopCommand(s Streams) *cli.Command {
	defaults := loop.DefaultOptions()
	return &cli.Command{
		Name: "loop", Usage: "have the creator implement a task until every reviewer approves; exit 0 approves exactly the tree on disk",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "creator", Aliases: []string{"target-agent"}, Usage: "the `NAME` of the agent that implements", DefaultText: "the only running creator"},
			&cli.BoolFlag{Name: "plan", Usage: "have the planner plan first"},
			&cli.IntFlag{Name: "plan-talk", Value: defaults.PlanTalk, Usage: "the creator critiques the plan `N` times"},
			&cli.StringFlag{Name: "planner", Usage: "the `NAME` of the agent that plans and arbitrates", DefaultText: "the only running planner"},
			&cli.BoolFlag{Name: "approve-plan", Usage: "plan, and ask before implementing; with no terminal exit 3, and --resume accepts"},
			&cli.IntFlag{Name: "max-loop", Value: defaults.MaxLoop, Usage: "at most `N` review rounds"},
			&cli.IntFlag{Name: "max-rebut", Value: defaults.MaxRebut, Usage: "at most `N` rebuttal exchanges per round"},
			&cli.IntFlag{Name: "max-rebut-total", Usage: "at most `N` in the run", DefaultText: "--max-rebut times --max-loop"},
			&cli.Int64Flag{Name: "max-tokens", Usage: "stop, resumably, once the agents have used `N` tokens", DefaultText: "no limit"},
			&cli.BoolFlag{Name: "resume", Usage: "go on with the last run that was not approved"},
			&cli.BoolFlag{Name: "fresh", Usage: "start from the current tree, though the last run's edits were not approved"},
			&cli.StringFlag{Name: "note", Usage: "add `TEXT` to the briefs; with --resume it answers an agent's question"},
			&cli.BoolFlag{Name: "detach", Usage: "return once the run has started; 'mam loop wait' gives its result"},
			&cli.BoolFlag{Name: detachedFlag, Hidden: true},
		}, runFlags()...),
		Subcommands: loopControls(s),
		Action:      s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runLoop(c, s, desk) }),
	}
}

// runFlags are those that `mam loop` and `mam review` share.
func runFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "task", Usage: "the `TEXT` of the task"},
		&cli.StringFlag{Name: "task-file", Usage: "take the task from `FILE`; - is standard input"},
		listFlag("reviewer", "the reviewers' `NAMES`, with commas (default: every running reviewer)"),
		&cli.BoolFlag{Name: "all-reviewer", Usage: "every running reviewer, besides those named"},
		&cli.StringFlag{Name: "verify", Usage: "`CMD` must pass on the tree before it is reviewed"},
		listFlag("exclude", "leave untracked files that match `GLOB` out of the change"),
		spanFlag("timeout", delegation.DefaultTimeout, "`SECONDS` for each job, and for the verify command"),
		spanFlag("wait-limit", 0, "wait up to `DURATION` for a usage limit to lift"),
		&cli.BoolFlag{Name: "cleanup", Usage: "remove an approved run's job folders"},
		&cli.BoolFlag{Name: "verbose", Usage: "also print each report as it comes"},
		jsonFlag(),
	}
}

func runLoop(c *cli.Context, s Streams, desk *delegation.Desk) error {
	return s.conduct(c, desk, loop.Full, func(runner *loop.Runner) error {
		if c.Bool("resume") {
			return runner.Resume(c.Context, func(options *loop.Options) error { return amendOptions(c, runner, options) }, c.String("note"))
		}
		options, err := newOptions(c, runner, desk.Team.Root)
		if err != nil {
			return err
		}
		options.Plan, options.ApprovePlan = c.Bool("plan") || c.Bool("approve-plan"), c.Bool("approve-plan")
		if options.Task, err = promptFrom(c, "task", "task-file"); err != nil {
			return err
		}
		return runner.Begin(c.Context, options, loop.Start{Fresh: c.Bool("fresh"), Note: c.String("note")})
	})
}

// amendOptions lets the command that began a run be given again with --resume, but not turn it into another run.
func amendOptions(c *cli.Context, runner *loop.Runner, options *loop.Options) error {
	if c.Bool("fresh") {
		return usagef(c, "--resume and --fresh contradict each other")
	}
	if c.IsSet("task") || c.IsSet("task-file") {
		if task, err := promptFrom(c, "task", "task-file"); err != nil {
			return err
		} else if task != options.Task {
			return usagef(c, "the run to resume has another task; leave --task out to go on with it, or --resume to start anew")
		}
	}
	for flag, name := range map[string]string{"creator": options.Creator, "planner": options.Planner} {
		if c.IsSet(flag) && c.String(flag) != name {
			return usagef(c, "--resume cannot change the %s", flag)
		}
	}
	return applyRunFlags(c, runner, options)
}

// applyRunFlags changes only the options whose flags were given.
func applyRunFlags(c *cli.Context, runner *loop.Runner, options *loop.Options) error {
	for flag, least := range map[string]int{"plan-talk": 0, "max-loop": 1, "max-rebut": 0, "max-rebut-total": 0, "max-tokens": 0} {
		if c.IsSet(flag) && c.Int(flag) < least {
			return usagef(c, "--%s must be %d or more", flag, least)
		}
	}
	for flag, apply := range map[string]func(){
		"plan-talk":       func() { options.PlanTalk = c.Int("plan-talk") },
		"max-loop":        func() { options.MaxLoop = c.Int("max-loop") },
		"max-rebut":       func() { options.MaxRebut = c.Int("max-rebut") },
		"max-rebut-total": func() { options.MaxRebutTotal = new(c.Int("max-rebut-total")) },
		"max-tokens":      func() { options.MaxTokens = c.Int64("max-tokens") },
		"verify":          func() { options.Verify = c.String("verify") },
		"exclude":         func() { options.Exclude = withNew(options.Exclude, c.StringSlice("exclude")) },
		"timeout":         func() { options.Timeout = spanOf(c, "timeout") },
		"wait-limit":      func() { options.WaitLimit = spanOf(c, "wait-limit") },
		"cleanup":         func() { options.Cleanup = c.Bool("cleanup") },
	} {
		if c.IsSet(flag) {
			apply()
		}
	}
	if options.Timeout == 0 {
		return usagef(c, "--timeout must be more than 0")
	}
	if !c.IsSet("reviewer") && !c.Bool("all-reviewer") {
		return nil
	}
	options.Reviewers = strings.FieldsFunc(strings.Join(c.StringSlice("reviewer"), ","), func(r rune) bool { return r == ',' || r == ' ' })
	if c.IsSet("reviewer") && len(options.Reviewers) == 0 {
		return usagef(c, "--reviewer names nobody")
	}
	if c.Bool("all-reviewer") {
		options.Reviewers = withNew(options.Reviewers, runner.Enrolled("reviewer"))
	}
	return nil
}

func withNew(list, more []string) []string {
	return slices.Concat(list, slices.DeleteFunc(more, func(item string) bool { return slices.Contains(list, item) }))
}
