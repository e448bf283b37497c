package cli

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/text"
)

func textFlag(name, usage string) cli.Flag   { return &cli.StringFlag{Name: name, Usage: usage} }
func switchFlag(name, usage string) cli.Flag { return &cli.BoolFlag{Name: name, Usage: usage} }
func jsonFlag() cli.Flag                     { return switchFlag("json", "print the result as JSON") }

// need refuses a call that leaves one of the flags out, or empty.
func need(c *cli.Context, flags ...string) error {
	for _, flag := range flags {
		if c.String(flag) == "" {
			return usagef(c, "--%s is required", flag)
		}
	}
	return nil
}

// span is a flag's length of time, given in seconds or with a unit.
type span time.Duration

func (s *span) Set(value string) error {
	duration, err := text.ParseDuration(value)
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

// argument returns the command's one optional argument, and reads the flags after it, where the parser has stopped.
// An empty argument is refused: it may come from an unset variable, and the default may not be what was meant.
func argument(c *cli.Context) (string, error) {
	if !c.Args().Present() {
		return "", nil
	}
	after := flag.NewFlagSet(c.Command.Name, flag.ContinueOnError)
	after.SetOutput(io.Discard)
	for _, known := range c.Command.Flags {
		name := known.Names()[0]
		set := func(value string) error { return c.Set(name, value) }
		if _, isSwitch := known.(*cli.BoolFlag); !isSwitch {
			after.Func(name, "", set)
		} else if known != cli.HelpFlag {
			after.BoolFunc(name, "", set)
		}
	}
	switch err := after.Parse(c.Args().Tail()); {
	case err != nil:
		return "", usageError(c, err, false)
	case after.NArg() > 0:
		return "", usagef(c, "unexpected argument %q", after.Arg(0))
	case c.Args().First() == "":
		return "", usagef(c, "%s is empty", strings.Trim(c.Command.ArgsUsage, "[]"))
	}
	return c.Args().First(), nil
}

func withoutFlags(flags []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(flags, func(flag cli.Flag) bool { return slices.Contains(names, flag.Names()[0]) })
}

// commaList is the values of a listFlag, each of which may hold several with commas between them.
func commaList(c *cli.Context, name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(c.StringSlice(name), ","), ",", " "))
}
