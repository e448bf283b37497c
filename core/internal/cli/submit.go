package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/mux/backends"
	"multi-agent-mux/core/internal/present"
)

func submitFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("agent-session", "the agent's `NAME`; tmux:NAME and herdr:NAME mean the same"),
		textFlag("prompt", "the `TEXT` of the job"),
		textFlag("prompt-file", "take the text from `FILE`; - is standard input"),
		kindCheckFlag(),
		spanFlag("timeout", delegation.DefaultTimeout, "interrupt the agent after `SECONDS`"),
		spanFlag("idle-timeout", 0, "give up after `SECONDS` with no sign of work"),
		textFlag("validate", "afterwards run `CMD` in the agent's workspace, and fail if it fails"),
		&cli.StringFlag{Name: "parent", Usage: "end with this `JOB`", DefaultText: "the calling agent's open job"},
		switchFlag("detach", "print the job's ID as soon as it is delivered"),
		switchFlag("dry-run", "print the brief, and change nothing"),
		&cli.StringFlag{
			Name: "type", Value: "direct",
			Usage: "`TYPE`: direct; loop, with a reviewer; or discuss, for a plan that the other agent critiques",
		},
		textFlag("reviewer-session", "the other agent's `NAME`, for --type loop and discuss"),
		jsonFlag(),
		// The hidden flags are for the shell loop.
		&cli.StringFlag{Name: "kind", Value: string(delegation.Task), Hidden: true},
		&cli.StringSliceFlag{Name: "attach", KeepSpace: true, Hidden: true},
		&cli.StringFlag{Name: "id-file", Hidden: true},
	}
}

func (s Streams) runSubmit(c *cli.Context, mam *app.App) error {
	request, err := requestFromFlags(c, mam)
	switch {
	case err != nil:
		return err
	case c.String("type") != "direct" || c.IsSet("reviewer-session"):
		return s.submitToPair(c, mam, request)
	case c.Bool("dry-run"):
		job, brief, err := mam.Jobs.Draft(c.Context, request)
		if err != nil {
			return err
		}
		return s.show(c, present.Output{Text: brief, JSON: map[string]any{"job": job, "brief": brief}})
	case c.Bool("detach"):
		job, err := mam.Jobs.Deliver(c.Context, request)
		if err != nil {
			return err
		}
		return s.show(c, present.Output{Text: job.ID, JSON: job})
	}
	request.CountLater = !c.Bool("json")
	job, err := mam.Jobs.Run(c.Context, request)
	if err = s.printOutcome(c, mam, job, err); err != nil || c.String("validate") == "" {
		return err
	}
	check := app.Validation{Command: c.String("validate"), Timeout: request.Timeout, Output: printableWriter{s.Err}}
	return mam.ValidateJob(c.Context, job, check)
}

func requestFromFlags(c *cli.Context, mam *app.App) (request delegation.Request, err error) {
	request = delegation.Request{
		Session: withoutMux(c.String("agent-session")), Kind: delegation.Kind(c.String("kind")),
		Parent: c.String("parent"), Attachments: c.StringSlice("attach"),
		Timeout: spanOf(c, "timeout"), IdleTimeout: spanOf(c, "idle-timeout"),
	}
	switch {
	case request.Timeout == 0:
		err = usagef(c, "--timeout must be more than 0")
	case !slices.Contains(delegation.Kinds, request.Kind):
		err = usagef(c, "unknown kind of job %q", request.Kind)
	case c.Bool("detach") && c.IsSet("validate") && c.String("type") == "direct":
		err = usagef(c, "--validate needs a waiter, so it does not go with --detach")
	default:
		err = need(c, "agent-session")
	}
	if err == nil {
		request.Text, err = promptFrom(c, "prompt", "prompt-file")
	}
	if err == nil {
		_, err = mam.AgentOfKind(request.Session, c.String("agent"))
	}
	if err == nil && c.IsSet("id-file") {
		request.ID, err = app.ReserveJobID(c.String("id-file"))
	}
	return request, err
}

// withoutMux accepts a name in the form tmux:NAME.
func withoutMux(name string) string {
	for _, backend := range backends.All() {
		name = strings.TrimPrefix(name, backend.Name()+":")
	}
	return name
}
