package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/session"
)

func resumeCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "resume", Usage: "bring a stopped agent back, with its conversation and settings",
		Flags: []cli.Flag{
			textFlag("session", "the agent's `NAME`"), switchFlag("all", "every agent that is not purged"), jsonFlag(),
		},
		Action: s.withApp(s.runResume),
	}
}

func (s Streams) runResume(c *cli.Context, mam *app.App) error {
	if c.Bool("all") == (c.String("session") != "") {
		return usagef(c, "give either --session or --all")
	}
	var resumed []session.Agent
	err := mam.ResumeAgents(c.Context, c.String("session"), func(a session.Agent, how session.Resumption) {
		resumed = append(resumed, a)
		if !c.Bool("json") {
			s.printf("%s", present.Resumption(a, how))
		}
	})
	return errors.Join(err, s.show(c, present.Resumed(resumed)))
}
