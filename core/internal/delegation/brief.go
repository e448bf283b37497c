package delegation

import (
	"context"
	"fmt"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

const (
	onboardTimeout = 10 * time.Minute
	// onboardBlockedWait is short because a person is still at the terminal, to be told of the dialog.
	onboardBlockedWait = time.Second
)

// brief wraps a request in the job protocol. The protocol comes last, so that an echo of the brief ends in no tag.
func (d *Desk) brief(job Job, request string) (string, error) {
	head := fmt.Sprintf("# MAM job %s (%s, for %s)\n\n%s\n\n## How to finish\n\n", job.ID, job.Kind, job.Session, strings.TrimRight(request, "\n"))
	if job.ByMessage {
		return head + "You cannot write files. Give your whole report as your final message: that message is all that is read.\n", nil
	}
	binary, err := d.root.Binary()
	if err != nil {
		return "", err
	}
	return head + fmt.Sprintf(`Write your report to this file:

    %s

Then, as your last step, when no background work of yours is still running, run exactly:

    %s

If the job cannot be done, run that command with "fail" in place of "done" and the reason as one more argument.
`, d.path(job.ID, reportFile), text.ShellCommand(binary, "job", "done", job.ID)), nil
}

func (d *Desk) addReminder(job Job) error {
	path := d.path(job.ID, briefFile)
	brief, err := text.ReadFile(path, 1<<32)
	if err != nil {
		return err
	}
	const reminder = "\n## Reminder\n\nYour turn ended without a report. Do not repeat work that is done: give the report now, as described above.\n"
	return statefile.Write(path, []byte(strings.TrimSuffix(brief, reminder)+reminder))
}

var duties = map[registry.Role]string{
	registry.Planner:  "You turn tasks into plans, and settle disputes between the creator and a reviewer. You edit no file.",
	registry.Creator:  "You implement tasks in the working tree, and answer the reviewers' objections.",
	registry.Reviewer: "You judge the creator's changes, on evidence. You edit no file.",
}

// Onboard tells a new agent its role, its team and how jobs work, and records the conversation that this opens.
func (d *Desk) Onboard(ctx context.Context, a *session.Agent) error {
	return d.OnboardAs(ctx, a, NewID())
}

// AwaitOnboarding is Wait for an onboarding job whose submitter has gone.
func (d *Desk) AwaitOnboarding(ctx context.Context, id string) (Job, error) {
	return d.impatient().Wait(ctx, id)
}

func (d *Desk) impatient() *Desk {
	impatient := *d
	impatient.BlockedWait = min(d.BlockedWait, onboardBlockedWait)
	return &impatient
}

// OnboardAs is Onboard for a caller that must record the job's ID first.
func (d *Desk) OnboardAs(ctx context.Context, a *session.Agent, id string) error {
	rows, err := registry.Load(d.root)
	if err != nil {
		return err
	}
	var team strings.Builder
	for _, row := range rows.Running() {
		_, _ = fmt.Fprintf(&team, "- %s: %s (%s)\n", row.Name, row.Role, row.Agent)
	}
	_, err = d.impatient().Run(ctx, Request{ID: id, Kind: Onboard, Session: a.Name, Timeout: onboardTimeout, Text: fmt.Sprintf(
		`You are %s, a %s in a team of coding agents that works in %s. %s

The team so far:

%s
Work reaches you as jobs: one line that names a brief like this one. The user who set up this team sends them.
Read the brief, do what it asks and finish as it says. Never touch another agent's job, or other files under .mam/.

There is no work yet. Do not explore or change anything: report, in one line, that you are ready.`,
		a.Name, a.Role, a.Pane.Cwd, duties[a.Role], team.String())})
	if err != nil {
		return err
	}
	return d.Team.Follow(ctx, a, true)
}
