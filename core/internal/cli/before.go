package cli

import (
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// rootless commands are about no repository, or about the one that their argument names. Those that a pane runs are
// among them, since a pane calls the right binary by its path, and calls it often.
var rootless = []string{"install", "update", "remove", "completion", "help", "pane", "acp", "hook", "guard"}

func folderFlag() cli.Flag { return textFlag("C", "run as if mam had been started in `DIR`") }

// beforeCommand goes to the folder that -C names, and lets the binary that belongs to the repository take over.
func (s Streams) beforeCommand(c *cli.Context) error {
	if c.IsSet("C") {
		dir, err := workspace.RealDir(c.String("C"))
		if c.String("C") == "" || err != nil || os.Chdir(dir) != nil {
			return usagef(c, "-C needs a folder, and %q is none", c.String("C"))
		}
		// The folder wins over the repository of the pane or the script that mam is called from.
		_, _ = os.Unsetenv(workspace.RootVariable), os.Setenv("PWD", dir)
	}
	command := c.App.Command(c.Args().First())
	// While completing, the parser has taken away the flag that keeps another binary from running the command.
	if command == nil || slices.Contains(rootless, command.Name) || c.App.EnableBashCompletion ||
		command.Name == "status" && slices.Contains(c.Args().Tail(), "--all") {
		return nil
	}
	root, err := workspace.FindOrBegin()
	if err != nil {
		return nil // The command reports that.
	}
	if err := app.HandOver(root, commandLine(c)); err != nil {
		return err
	}
	// An agent cannot correct the settings, and the doctor lists these warnings itself.
	if !command.Hidden && command.Name != "doctor" && os.Getenv(session.SessionVariable) == "" {
		settings, _ := root.Settings()
		for _, warning := range settings.Warnings {
			s.notef("warning: %s", warning)
		}
	}
	return nil
}

// commandLine is the command and its arguments, without -C, which has taken effect already.
func commandLine(c *cli.Context) []string {
	for _, outer := range slices.Backward(c.Lineage()) {
		if outer.App != nil {
			return outer.Args().Slice()
		}
	}
	return nil
}
