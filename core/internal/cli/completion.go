package cli

import (
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// completingVariable is set by the completion script. Without it a task or a note that happens to read
// --generate-bash-completion would turn its command into one that does nothing and exits 0.
const completingVariable = "MAM_COMPLETING"

// agentNameTakers are the flags and commands that are followed by an agent's name.
var agentNameTakers = []string{
	"attach", "--session", "--agent-session", "--reviewer-session", "--creator", "--target-agent", "--planner",
	"--reviewer",
}

func completionCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print the script that completes mam's commands, flags and agent names",
		ArgsUsage: "bash|zsh|fish",
		Action: func(c *cli.Context) error {
			script := app.CompletionScript(c.Args().First())
			if script == "" || c.NArg() > 1 {
				return usagef(c, "name the shell: bash, zsh or fish")
			}
			_, err := s.Out.WriteString(script)
			return err
		},
	}
}

// enableCompletion does nothing unless the completion script is the caller.
func enableCompletion(s Streams, program *cli.App) {
	if program.EnableBashCompletion = os.Getenv(completingVariable) != ""; program.EnableBashCompletion {
		completeAgentNames(s, program.Commands)
	}
}

func completeAgentNames(s Streams, commands []*cli.Command) {
	for _, command := range commands {
		completeAgentNames(s, command.Subcommands)
		command.BashComplete = func(c *cli.Context) {
			if !slices.Contains(agentNameTakers, os.Args[len(os.Args)-2]) {
				visible := &cli.Command{Flags: command.VisibleFlags(), Subcommands: command.Subcommands}
				cli.DefaultCompleteWithFlags(visible)(c)
			} else if root, err := workspace.Find(); err == nil {
				printAgentNames(s, root)
			}
		}
	}
}

func printAgentNames(s Streams, root workspace.Root) {
	if team, err := registry.Load(root); err == nil {
		for _, row := range team.Sessions {
			s.printf("%s", row.Name)
		}
	}
}
