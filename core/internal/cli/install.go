package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/workspace"
)

func restartFlag() cli.Flag {
	return switchFlag("restart", "stop the running agents first, and resume them after")
}

// userOr runs forUser where --user is given, and otherwise the action for a repository.
func userOr(forUser, forRepository cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		dir, err := argument(c)
		switch {
		case err != nil:
			return err
		case !c.Bool("user"):
			return forRepository(c)
		case dir != "":
			return usagef(c, "--user is for all repositories, so it takes no folder")
		}
		return forUser(c)
	}
}

func installCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "install", Usage: "install this mam and its skills into a repository", ArgsUsage: "[DIR]",
		Flags: []cli.Flag{
			switchFlag("user", "install one mam for all your repositories, in ~/.local/bin"),
			restartFlag(), jsonFlag(),
			&cli.StringFlag{Name: "source-file", Hidden: true},
			&cli.BoolFlag{Name: "recover", Hidden: true},
			&cli.BoolFlag{Name: "check-skills", Hidden: true},
		},
		Action: userOr(s.runUserInstall, inNamedRoot(app.RootToInstallIn, s.runInstall)),
	}
}

func (s Streams) runInstall(c *cli.Context, root workspace.Root) error {
	switch {
	case c.Bool("recover"):
		return app.RecoverInstall(c.Context, root)
	case c.Bool("check-skills"):
		return app.CheckSkills(root)
	}
	return app.Install(c.Context, root, user{s}, s.installRequest(c, root))
}

func (s Streams) installRequest(c *cli.Context, root workspace.Root) app.InstallRequest {
	return app.InstallRequest{
		SourceFile: c.String("source-file"), Restart: c.Bool("restart"),
		Installed: func(result install.Result, inUse bool) error {
			return s.show(c, present.Installed(result, root, inUse))
		},
	}
}

func (s Streams) runUserInstall(c *cli.Context) error {
	return app.InstallForUser(c.Context, user{s}, app.InstallRequest{
		SourceFile: c.String("source-file"), Restart: c.Bool("restart"),
		Installed: func(result install.Result, inUse bool) error {
			return s.show(c, present.InstalledForUser(result, inUse))
		},
	})
}
