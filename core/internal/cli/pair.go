package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
)

// submitToPair runs the loop, or its planning phase alone, with the job's agent and one other.
func (s Streams) submitToPair(c *cli.Context, mam *app.App, job delegation.Request) error {
	request := app.RunRequest{Task: job.Text, Settings: loop.Settings{}}
	switch other := withoutMux(c.String("reviewer-session")); {
	case other == "" || c.String("type") != "loop" && c.String("type") != "discuss":
		return usagef(c, "--type is direct, loop or discuss, and --reviewer-session goes with the last two")
	case c.String("type") == "loop":
		request.Mode, request.Reviewers, request.Settings["creator"] = loop.Full, []string{other}, []string{job.Session}
	case c.Bool("detach") || c.IsSet("validate"):
		return usagef(c, "--type discuss takes neither --detach nor --validate")
	default:
		request.Mode = loop.PlanOnly
		request.Settings["planner"], request.Settings["creator"] = []string{job.Session}, []string{other}
	}
	if c.String("validate") != "" {
		request.Settings["verify"] = []string{c.String("validate")}
	}
	if c.IsSet("timeout") {
		request.Settings["timeout"] = []string{job.Timeout.String()}
	}
	request.IdleTimeout, request.Parent = job.IdleTimeout, job.Parent
	if !c.Bool("dry-run") {
		return s.run(c, mam.Root, request)
	}
	options, err := mam.RunOptions(request)
	if err != nil {
		return err
	}
	return s.printJSON(options)
}
