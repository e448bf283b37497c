package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/mux/backends"
	"multi-agent-mux/core/internal/session"
)

func submitFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "agent-session", Usage: "the agent's `NAME`"},
		&cli.StringFlag{Name: "prompt", Usage: "the `TEXT` of the job"},
		&cli.StringFlag{Name: "prompt-file", Usage: "take the text from `FILE`; - is standard input"},
		kindCheckFlag(),
		spanFlag("timeout", delegation.DefaultTimeout, "interrupt the agent after `SECONDS`"),
		spanFlag("idle-timeout", 0, "give up after `SECONDS` with no sign of work"),
		&cli.StringFlag{Name: "validate", Usage: "afterwards run `CMD` in the agent's workspace, and fail if it fails"},
		&cli.StringFlag{Name: "parent", Usage: "end with this `JOB`", DefaultText: "the calling agent's open job"},
		&cli.BoolFlag{Name: "detach", Usage: "print the job's ID as soon as it is delivered"},
		&cli.BoolFlag{Name: "dry-run", Usage: "print the brief, and change nothing"},
		&cli.StringFlag{Name: "type", Value: "direct", Usage: "`TYPE`: direct; loop, with a reviewer; or discuss, for a plan that the other agent critiques"},
		&cli.StringFlag{Name: "reviewer-session", Usage: "the other agent's `NAME`, for --type loop and discuss"},
		jsonFlag(),
		// For the shell loop.
		&cli.StringFlag{Name: "kind", Value: string(delegation.Task), Hidden: true},
		&cli.StringSliceFlag{Name: "attach", KeepSpace: true, Hidden: true},
		&cli.StringFlag{Name: "id-file", Hidden: true},
	}
}

func runSubmit(c *cli.Context, s Streams, desk *delegation.Desk) error {
	request, a, err := requestFromFlags(c, desk.Team)
	switch {
	case err != nil:
		return err
	case c.String("type") != "direct" || c.IsSet("reviewer-session"):
		return submitToPair(c, s, desk, request)
	case c.Bool("dry-run"):
		return previewJob(c, s, desk, request)
	case c.Bool("detach"):
		return submitDetached(c, s, desk, request)
	}
	desk.CountLater = !c.Bool("json")
	job, err := desk.Run(c.Context, request)
	if err = s.printOutcome(c, desk, job, err); err != nil || c.String("validate") == "" {
		return err
	}
	validation := proc.Shell(c.String("validate"), a.Pane.Cwd)
	validation.Env = append(os.Environ(), "MAM_JOB_ID="+job.ID, "MAM_JOB_DIR="+desk.Dir(job.ID))
	if err := validation.Supervise(c.Context, request.Timeout, printableWriter{s.Err}); err != nil {
		return fmt.Errorf("job %s is completed, but --validate failed: %w", job.ID, err)
	}
	return nil
}

func requestFromFlags(c *cli.Context, team *session.Team) (request delegation.Request, a session.Agent, err error) {
	request = delegation.Request{
		Kind: delegation.Kind(c.String("kind")), Parent: c.String("parent"), Attachments: c.StringSlice("attach"),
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
		a, err = agentOfKind(team, withoutMux(c.String("agent-session")), c.String("agent"))
	}
	if err == nil && c.IsSet("id-file") { // so that a waiting submit's caller knows the job before it exists
		request.ID = delegation.NewID()
		err = statefile.Write(c.String("id-file"), []byte(request.ID+"\n"))
	}
	request.Session = a.Name
	return request, a, err
}

func withoutMux(name string) string {
	for _, backend := range backends.All() {
		name = strings.TrimPrefix(name, backend.Name()+":")
	}
	return name
}

// promptFrom reads a task or a prompt from one of two flags.
func promptFrom(c *cli.Context, flag, fileFlag string) (prompt string, err error) {
	switch path := c.String(fileFlag); {
	case c.IsSet(flag) == c.IsSet(fileFlag):
		return "", usagef(c, "give either --%s or --%s", flag, fileFlag)
	case c.IsSet(flag):
		prompt, err = text.Read(strings.NewReader(c.String(flag)), "--"+flag, delegation.PromptLimit)
	case path == "-":
		prompt, err = text.Read(c.App.Reader, "standard input", delegation.PromptLimit)
	default:
		var file *os.File // not text.ReadFile: a pipe is fine here
		if file, err = os.Open(path); err == nil {
			defer file.Close()
			prompt, err = text.Read(file, path, delegation.PromptLimit)
		}
	}
	if err != nil {
		return "", fault.Usage.Errorf("%w", err)
	}
	if strings.TrimSpace(prompt) == "" {
		return "", usagef(c, "the %s is empty; say what is to be done", flag)
	}
	return prompt, nil
}

func previewJob(c *cli.Context, s Streams, desk *delegation.Desk, request delegation.Request) error {
	job, brief, err := desk.Draft(c.Context, request)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return s.printJSON(map[string]any{"job": job, "brief": brief})
	}
	s.printf("%s", brief)
	return nil
}

func submitDetached(c *cli.Context, s Streams, desk *delegation.Desk, request delegation.Request) error {
	job, err := desk.Deliver(c.Context, request)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return s.printJSON(job)
	}
	s.printf("%s", job.ID)
	return nil
}

// submitToPair runs the loop, or its planning phase alone, with the job's agent and one other.
func submitToPair(c *cli.Context, s Streams, desk *delegation.Desk, request delegation.Request) error {
	options, err := teamOptions(desk.Team.Root)
	if err != nil {
		return err
	}
	options.Task, options.Reviewers, options.IdleTimeout, options.Parent = request.Text, nil, request.IdleTimeout, request.Parent
	if c.IsSet("timeout") {
		options.Timeout = request.Timeout
	}
	switch other := withoutMux(c.String("reviewer-session")); {
	case other == "" || c.String("type") != "loop" && c.String("type") != "discuss":
		return usagef(c, "--type is direct, loop or discuss, and --reviewer-session goes with the last two")
	case c.String("type") == "loop":
		options.Creator, options.Reviewers, options.Verify = request.Session, []string{other}, cmp.Or(c.String("validate"), options.Verify)
	case c.Bool("detach") || c.IsSet("validate"):
		return usagef(c, "--type discuss takes neither --detach nor --validate")
	default:
		options.Mode, options.Plan, options.Planner, options.Creator = loop.PlanOnly, true, request.Session, other
	}
	if c.Bool("dry-run") {
		if _, err := desk.Team.Agent(withoutMux(c.String("reviewer-session"))); err != nil {
			return err
		}
		return s.printJSON(options)
	}
	return s.conduct(c, desk, options.Mode, func(runner *loop.Runner) error { return runner.Begin(c.Context, options, loop.Start{}) })
}
