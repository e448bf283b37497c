package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/workspace"
)

type appAction = func(*cli.Context, *app.App) error

// withApp runs an action on the repository that the caller is in.
func (s Streams) withApp(action appAction) cli.ActionFunc {
	return inRoot(func(c *cli.Context, root workspace.Root) error { return s.openApp(c, root, action) })
}

// openApp runs an action on the repository at root.
func (s Streams) openApp(c *cli.Context, root workspace.Root, action appAction) error {
	mam, err := app.Open(root, user{s})
	if err != nil {
		return err
	}
	return action(c, mam)
}

// withArgument gives an action the command's one optional argument. In is what else it gets: the root or the App.
func withArgument[In any](action func(*cli.Context, In, string) error) func(*cli.Context, In) error {
	return func(c *cli.Context, in In) error {
		word, err := argument(c)
		if err != nil {
			return err
		}
		return action(c, in, word)
	}
}

// inRoot runs an action in the control root that the caller is in.
func inRoot(action func(*cli.Context, workspace.Root) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		root, err := app.FindRoot()
		if err != nil {
			return err
		}
		return action(c, root)
	}
}

// inNamedRoot runs an action in the folder that the command's DIR argument names, or else in fallback's.
func inNamedRoot(
	fallback func() (workspace.Root, error), action func(*cli.Context, workspace.Root) error,
) cli.ActionFunc {
	return func(c *cli.Context) error {
		dir, err := argument(c)
		if err != nil {
			return err
		}
		var root workspace.Root
		if dir == "" {
			root, err = fallback()
		} else if root, err = workspace.At(dir); err != nil {
			err = usagef(c, "%v", err)
		}
		if err != nil {
			return err
		}
		return action(c, root)
	}
}
