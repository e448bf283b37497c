package cli

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// openDesk wires a root's team and its jobs together.
func (s Streams) openDesk(root workspace.Root) (*delegation.Desk, error) {
	settings, err := root.Settings()
	if err != nil {
		return nil, err
	}
	return delegation.NewDesk(&session.Team{Root: root, Settings: settings, Notef: s.notef})
}

// withDesk runs an action on the control root's team and jobs.
func (s Streams) withDesk(action func(*cli.Context, *delegation.Desk) error) cli.ActionFunc {
	return inRoot(func(c *cli.Context, root workspace.Root) error {
		desk, err := s.openDesk(root)
		if err != nil {
			return err
		}
		return action(c, desk)
	})
}

// need refuses a call that leaves one of the flags out, or empty.
func need(c *cli.Context, flags ...string) error {
	for _, flag := range flags {
		if c.String(flag) == "" {
			return usagef(c, "--%s is required", flag)
		}
	}
	return nil
}

// needArgs refuses a call without exactly count arguments.
func needArgs(c *cli.Context, count int) error {
	if c.NArg() != count {
		return usagef(c, "expected %s after the flags, got %d arguments", c.Command.ArgsUsage, c.NArg())
	}
	return nil
}

// span is a flag's length of time, given in seconds or with a unit.
type span time.Duration

func (s *span) Set(value string) error {
	duration, err := workspace.ParseDuration(value)
	*s = span(duration)
	return err
}

func (s *span) String() string {
	if *s == 0 {
		return ""
	}
	return fmt.Sprint(time.Duration(*s).Seconds())
}

func spanFlag(name string, fallback time.Duration, usage string) cli.Flag {
	value := span(fallback)
	return &cli.GenericFlag{Name: name, Usage: usage, Value: &value}
}

func spanOf(c *cli.Context, name string) time.Duration {
	value, _ := c.Generic(name).(*span)
	return time.Duration(*value)
}

// listFlag may be repeated. Its values are kept as they are given.
func listFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
}
