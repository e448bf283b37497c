package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

// teamOptions are a new run's options before its flags. They name every reviewer of the team file, so that one
// who is not running is missed, not skipped.
func teamOptions(root workspace.Root) (loop.Options, error) {
	options := loop.DefaultOptions()
	file, err := teamfile.Trusted(root)
	given := file.Loop
	options.Verify, options.Exclude, options.MaxRebutTotal = given.Verify, given.Exclude, given.MaxRebutTotal
	options.PlanTalk = valueOr(given.PlanTalk, options.PlanTalk)
	options.MaxLoop = valueOr(given.MaxLoop, options.MaxLoop)
	options.MaxRebut = valueOr(given.MaxRebut, options.MaxRebut)
	options.MaxTokens = int64(valueOr(given.MaxTokens, 0))
	options.Timeout = valueOr(given.Timeout, options.Timeout)
	options.WaitLimit = valueOr(given.WaitLimit, options.WaitLimit)
	options.Reviewers = file.Names(registry.Reviewer)
	return options, err
}

// newOptions are teamOptions under the flags. Reviewers from outside the file count as they do without one.
func newOptions(c *cli.Context, runner *loop.Runner, root workspace.Root) (loop.Options, error) {
	options, err := teamOptions(root)
	if err != nil {
		return options, err
	}
	options.Creator, options.Planner = c.String("creator"), c.String("planner")
	options.Reviewers = slices.DeleteFunc(withNew(options.Reviewers, runner.Enrolled("reviewer")),
		func(name string) bool { return name == options.Creator || name == options.Planner })
	return options, applyRunFlags(c, runner, &options)
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

// shellLoopFlags are those of the team file's settings that the shell loop has.
var shellLoopFlags = []string{"plan-talk", "max-loop", "max-rebut", "max-rebut-total"}

// shellDefaultsCommand prints the team file for run_loop.sh, as two lines of words: flags, and reviewers.
func shellDefaultsCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "shell-loop-defaults", Hidden: true,
		Action: inRoot(func(_ *cli.Context, root workspace.Root) error {
			file, err := teamfile.Trusted(root)
			if err != nil {
				return err
			}
			var flags []string
			for _, setting := range file.Loop.Settings() {
				if !slices.Contains(shellLoopFlags, setting.Key) {
					return fmt.Errorf("%s sets %s, which the shell loop (MAM_LOOP_PY=0) does not have; set MAM_LOOP_PY=1, or take it out of the file and run `mam up`",
						teamfile.Name, strings.ReplaceAll(setting.Key, "-", "_"))
				}
				flags = append(flags, "--"+setting.Key+"="+setting.Value)
			}
			s.printf("%s\n%s", strings.Join(flags, " "), strings.Join(file.Names(registry.Reviewer), " "))
			return nil
		}),
	}
}
