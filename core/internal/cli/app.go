// Package cli is mam's command line: flags, wiring and output, with one file per command.
package cli

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/version"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/view"
	"multi-agent-mux/core/internal/workspace"
)

// Streams are the standard streams of one run.
type Streams struct {
	In, Out, Err *os.File
	// screen is set while a live board is on Err.
	screen *view.Screen
}

// Run runs mam and returns its exit code.
func Run(args []string, streams Streams) int {
	changes.LeaveCallersRepository()
	ctx := cancelOnSignal()
	fromRunLoop := os.Getenv(workspace.FreezeVariable) != "" && len(args) > 1 && args[1] == "loop"
	err := newApp(streams).RunContext(ctx, args)
	workspace.ReleaseUnadopted()
	if fromRunLoop && fault.KindOf(err) == fault.Usage {
		err = fault.Failed.Errorf("%w", err) // run_loop.sh exits 1 for wrong usage
	}
	if err != nil && ctx.Err() != nil {
		err = withSignal(err, context.Cause(ctx))
	}
	return streams.exit(err)
}

func commands(s Streams) []*cli.Command {
	return []*cli.Command{
		upCommand(s),
		downCommand(s),
		loopCommand(s),
		reviewCommand(s),
		reportCommand(s),
		createCommand(s),
		stopCommand(s),
		resumeCommand(s),
		resetCommand(s),
		statusCommand(s),
		attachCommand(),
		monitorCommand(s),
		jobCommand(s),
		doctorCommand(s),
		installCommand(s),
		updateCommand(s),
		removeCommand(s),
		completionCommand(s),
		verdictCommand(s),
		snapshotCommand(s),
		resolveCommand(s),
		paneCommand(),
		hookCommand(s),
		lockCommand(),
		settingCommand(s),
		shellDefaultsCommand(s),
	}
}

func newApp(s Streams) *cli.App {
	app := &cli.App{
		Name:                      "mam",
		Usage:                     "one coding agent implements, the others review",
		Version:                   version.Number,
		Commands:                  commands(s),
		Reader:                    s.In,
		Writer:                    s.Out,
		ErrWriter:                 s.Err,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              usageError,
		Action:                    needSubcommand,
	}
	refuseWrongUsage(app.Commands)
	enableCompletion(s, app)
	return app
}

// refuseWrongUsage gives every command the same errors. One without ArgsUsage takes no argument.
func refuseWrongUsage(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError = usageError
		command.HideHelpCommand = true // "help" may be an agent's name or a note
		if command.Action == nil {
			command.Action = needSubcommand
		} else if action := command.Action; command.ArgsUsage == "" {
			command.Action = func(c *cli.Context) error {
				if c.Args().Present() {
					return usagef(c, "unexpected argument %q", c.Args().First())
				}
				return action(c)
			}
		}
		refuseWrongUsage(command.Subcommands)
	}
}

func needSubcommand(c *cli.Context) error {
	if c.Args().Present() {
		return usagef(c, "unknown command %q", c.Args().First())
	}
	return usagef(c, "a command is missing")
}

func usageError(c *cli.Context, err error, _ bool) error {
	return usagef(c, "%s", strings.Replace(err.Error(), "provided but not defined: -", "is unknown: --", 1))
}

// usagef is an error of wrong usage that points to the command's help.
func usagef(c *cli.Context, format string, args ...any) error {
	return fault.Usage.Errorf(format+"; see `%s --help`", append(args, c.Command.HelpName)...)
}

// cancelOnSignal leaves an ignored SIGHUP ignored, so that nohup works. SIGINT is always heard:
// a shell ignores it in every background job, where people still expect `kill -INT` to work.
func cancelOnSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A reader that goes away must not kill a run between two steps.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() { cancel(fault.Signal{Number: (<-signals).(syscall.Signal)}) }()
	return ctx
}
