package cli

import (
	_ "embed"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

//go:embed completion.bash
var bashCompletion string

// completingVariable is set by the completion script. Without it a task or a note that happens to read
// --generate-bash-completion would turn its command into one that does nothing and exits 0.
const completingVariable = "MAM_COMPLETING"

// agentNameTakers are the flags and commands that are followed by an agent's name.
var agentNameTakers = []string{
	"attach", "--session", "--agent-session", "--reviewer-session", "--creator", "--target-agent", "--planner", "--reviewer",
}

func completionCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print the script that completes mam's commands, flags and agent names", ArgsUsage: "bash|zsh",
		Action: func(c *cli.Context) error {
			preamble, known := map[string]string{"bash": "", "zsh": "autoload -U +X bashcompinit && bashcompinit\n"}[c.Args().First()]
			if !known || c.NArg() > 1 {
				return usagef(c, "name the shell: bash or zsh")
			}
			_, err := s.Out.WriteString(preamble + bashCompletion)
			return err
		},
	}
}

// enableCompletion does nothing unless the completion script is the caller.
func enableCompletion(s Streams, app *cli.App) {
	if app.EnableBashCompletion = os.Getenv(completingVariable) != ""; app.EnableBashCompletion {
		completeAgentNames(s, app.Commands)
	}
}

func completeAgentNames(s Streams, commands []*cli.Command) {
	for _, command := range commands {
		completeAgentNames(s, command.Subcommands)
		command.BashComplete = func(c *cli.Context) {
			if !slices.Contains(agentNameTakers, os.Args[len(os.Args)-2]) {
				cli.DefaultCompleteWithFlags(&cli.Command{Flags: command.VisibleFlags(), Subcommands: command.Subcommands})(c)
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
