package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/loop"
)

// runFlags are the flags that all commands which start a run share, with the command's own among them.
func runFlags(mode loop.Mode, own ...cli.Flag) []cli.Flag {
	flags := []cli.Flag{
		textFlag("task", "the `TEXT` of the task"),
		textFlag("task-file", "take the task from `FILE`; - is standard input"),
		listFlag("reviewer", "the reviewers' `NAMES`, with commas (default: every running reviewer)"),
		switchFlag("all-reviewer", "every running reviewer, besides those named"),
	}
	for _, option := range loop.OptionTable {
		if mode == loop.Full || option.In&loop.Review != 0 {
			flags = append(flags, optionFlag(option))
		}
	}
	return append(append(flags, own...), switchFlag("verbose", "also print each report as it comes"), jsonFlag())
}

func optionFlag(option loop.Option) cli.Flag {
	switch {
	case option.IsSwitch():
		return switchFlag(option.Name, option.Help)
	case option.IsList():
		return listFlag(option.Name, option.Help)
	}
	return &cli.StringFlag{
		Name: option.Name, Aliases: strings.Fields(option.Alias), Usage: option.Help,
		DefaultText: cmp.Or(option.Default, option.Otherwise),
	}
}

// runRequest is optionsRequest with the task of --task or --task-file.
func runRequest(c *cli.Context, mode loop.Mode) (app.RunRequest, error) {
	request, err := optionsRequest(c, mode)
	if err == nil && (c.IsSet("task") || c.IsSet("task-file")) {
		request.Task, err = promptFrom(c, "task", "task-file")
	}
	return request, err
}

// optionsRequest holds only what the flags give, so that the team file or the run to resume supplies the rest.
func optionsRequest(c *cli.Context, mode loop.Mode) (request app.RunRequest, err error) {
	request = app.RunRequest{
		Mode: mode, Settings: loop.Settings{}, AllReviewers: c.Bool("all-reviewer"), Verbose: c.Bool("verbose"),
		Reviewers: commaList(c, "reviewer"),
	}
	if c.IsSet("reviewer") && len(request.Reviewers) == 0 {
		return request, usagef(c, "--reviewer names nobody")
	}
	given := c.LocalFlagNames()
	for _, option := range loop.OptionTable {
		if !slices.Contains(given, option.Name) {
			continue
		}
		values := []string{c.String(option.Name)}
		if option.IsList() {
			values = c.StringSlice(option.Name)
		}
		if option.Name == "worktree" && values[0] == "" { // An unset variable must not send the run to the main tree.
			return request, usagef(c, "--worktree names no branch")
		}
		for _, value := range values {
			if err := request.Settings.Add(option, "--"+option.Name, value); err != nil {
				return request, usagef(c, "%v", err)
			}
		}
	}
	return request, nil
}
