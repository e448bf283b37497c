package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
)

func resolveCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "resolve-id", Usage: "print the conversation ID of a workspace's agent, or an empty line",
		Flags: []cli.Flag{
			textFlag("workspace", "the `DIR` that the agent works in"),
			textFlag("agent", "its `KIND`"),
			textFlag("session", "its `NAME`, where the workspace has several of that kind"),
		},
		Action: s.withApp(s.runResolve),
	}
}

func (s Streams) runResolve(c *cli.Context, mam *app.App) error {
	if err := need(c, "workspace", "agent"); err != nil {
		return err
	}
	id, err := mam.ConversationID(c.String("workspace"), c.String("agent"), c.String("session"))
	if err == nil {
		s.printf("%s", id)
	}
	return err
}
