package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
)

func protectCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "protect", ArgsUsage: "[ID]",
		Usage: "keep a conversation from every purge and reset; without an ID, the calling agent's own",
		Flags: []cli.Flag{jsonFlag()}, Action: s.withApp(withArgument(s.runProtect)),
	}
}

func (s Streams) runProtect(c *cli.Context, mam *app.App, id string) error {
	ids, err := mam.Protect(c.Context, id)
	if err != nil {
		return err
	}
	return s.show(c, present.Protected(ids))
}

func unprotectCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "unprotect", Usage: "let a protected conversation be purged and reset again",
		ArgsUsage: "ID", Flags: []cli.Flag{jsonFlag()}, Action: s.withApp(s.runUnprotect),
	}
}

func (s Streams) runUnprotect(c *cli.Context, mam *app.App) error {
	id, err := argument(c)
	if err != nil || id == "" {
		return usagef(c, "give one conversation ID")
	}
	if err := mam.Team.Unprotect(c.Context, id); err != nil {
		return err
	}
	return s.show(c, present.Unprotected(id))
}
