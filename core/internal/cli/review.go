package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/present"
)

func reviewCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "review", ArgsUsage: "[REV|A..B]",
		Usage: "have the reviewers judge your uncommitted work, or some commits; exit 0 only if all pass",
		Flags: runFlags(loop.ReviewOnly,
			&cli.StringFlag{Name: "base", Usage: "review everything since the branch left `REF`", DefaultText: "HEAD"},
			switchFlag("staged", "review what is staged, as a pre-commit hook"),
			switchFlag("pre-push", "review the commits that the remote lacks, as a pre-push hook"),
			listFlag("with", "start reviewers of these `KINDS`, with commas, for this review alone"),
			textFlag("note", "add `TEXT` to what the reviewers are told"),
			switchFlag("again", "review a change even if it is approved already"),
			switchFlag("trust", "let setup and verify run the code of REV without asking"),
		),
		Action: s.runReview,
	}
}

func (s Streams) runReview(c *cli.Context) error {
	// A pre-push hook may pass on its two arguments, the remote and its address.
	named := c.Args().First()
	if !c.Bool("pre-push") || c.NArg() != 2 || strings.HasPrefix(c.Args().Get(1), "-") {
		if _, err := argument(c); err != nil {
			return err
		}
	}
	request, err := reviewRequest(c, named)
	if err != nil {
		return err
	}
	root, err := app.FindReviewRoot(request.With)
	if err != nil {
		return err
	}
	subject := app.Subject{
		Named: named, Staged: c.Bool("staged"), PrePush: c.Bool("pre-push"), Trusted: c.Bool("trust"),
		HookIndex: s.hookIndex,
		Review:    func(request app.RunRequest) error { return s.run(c, root, request) },
		LetPass:   func(reason string) error { return s.show(c, present.NotReviewed(reason)) },
	}
	if !isTerminal(s.In) {
		subject.Refs = s.In
	}
	return subject.Judge(c.Context, root, request)
}

func reviewRequest(c *cli.Context, named string) (request app.RunRequest, err error) {
	if request, err = runRequest(c, loop.ReviewOnly); err != nil {
		return request, err
	}
	request.Base, request.Again = c.String("base"), c.Bool("again")
	with := commaList(c, "with")
	switch pushes := c.Bool("pre-push"); {
	case c.Bool("staged") && (pushes || named != ""):
		return request, usagef(c, "give only one of --staged, --pre-push and a revision")
	case c.IsSet("base") && (pushes || named != ""):
		return request, usagef(c, "--base is for the working tree or --staged; name commits as A..B")
	case c.IsSet("with") && len(with) == 0:
		return request, usagef(c, "--with names no kind of agent")
	}
	if request.Note, err = noteFrom(c); err != nil {
		return request, err
	}
	request.With, err = app.ReviewerKinds(with)
	return request, err
}
