// Package cli is mam's command line. It turns flags into a request to package app, and the result into text, JSON and
// an exit code.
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
	// result is Out, and remembers a write that failed.
	result *checkedWriter
	// hookIndex is the index that git is about to commit, if it has called mam from a commit hook.
	hookIndex string
}

// Run runs mam and returns its exit code.
func Run(args []string, streams Streams) int {
	streams.hookIndex = changes.LeaveCallersRepository()
	ctx := cancelOnSignal()
	_, fromRunLoop := os.LookupEnv(workspace.FreezeVariable)
	fromRunLoop = fromRunLoop && len(args) > 1 && (args[1] == "loop" || args[1] == "run-loop")
	streams.result = &checkedWriter{to: streams.Out}
	err := newApp(streams, args...).RunContext(ctx, args)
	if err == nil {
		err = streams.result.failure()
	}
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
		queueCommand(s),
		reviewCommand(s),
		reportCommand(s),
		checkCommand(s),
		runsCommand(s),
		diffCommand(s),
		landCommand(s),
		undoCommand(s),
		pruneCommand(s),
		createCommand(s),
		stopCommand(s),
		resumeCommand(s),
		resetCommand(s),
		protectCommand(s),
		unprotectCommand(s),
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
		acpCommand(s),
		hookCommand(s),
		guardCommand(s),
		lockCommand(),
		settingCommand(s),
		runLoopCommand(s),
		shellLoopCommand(s),
	}
}

// commandsFor builds only the named command if it is one that agents and their hooks run in every turn, or that is
// polled. Building them all is a tenth of the time that such a command takes.
func commandsFor(s Streams, args []string) []*cli.Command {
	frequent := map[string]func(Streams) *cli.Command{"job": jobCommand, "hook": hookCommand, "status": statusCommand}
	if len(args) > 1 && frequent[args[1]] != nil {
		return []*cli.Command{frequent[args[1]](s)}
	}
	return commands(s)
}

func newApp(s Streams, args ...string) *cli.App {
	program := &cli.App{
		Name:                      "mam",
		Usage:                     "one coding agent implements, the others review",
		Version:                   version.Number,
		Commands:                  commandsFor(s, args),
		Flags:                     []cli.Flag{folderFlag()},
		Before:                    s.beforeCommand,
		Reader:                    s.In,
		Writer:                    s.result,
		ErrWriter:                 s.Err,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              usageError,
		Action:                    needSubcommand,
	}
	refuseWrongUsage(program.Commands)
	enableCompletion(s, program)
	return program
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
	plainer := strings.NewReplacer(
		"provided but not defined: -", "is unknown: --", "needs an argument: -", "needs a value: --")
	return usagef(c, "%s", plainer.Replace(err.Error()))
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
