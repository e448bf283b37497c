package delegation

import (
	"fmt"
	"strings"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/session"
)

const (
	finishByMessage = `Stop your servers and make your last tool call. Then give your whole report as your final ` +
		`message, not in a file. If you change your mind, give all of it again.
`
	finishByMarkedMessage = `When the job is done, and no background work of yours is still running, give your whole
report as your final message. Begin it with the line [REPORT], which ends the job. Write no report file.
If you change it afterwards, give all of it again.

Only if the job cannot be done, run this, with the reason as one more argument:

    %s
`
	finishByCommand = `Write your report to this file:

    %s

Then, as your last step, when no background work of yours is still running, run exactly:

    %s

If the job cannot be done, run that command with "fail" in place of "done" and the reason as one more argument.
`
	reminder = `
## Reminder

Your turn ended without a report (%v).
Finish what is left, repeat nothing that is done, and then report as described above.
`
)

// brief wraps a request in the job protocol. The protocol comes last, so that an echo of the brief ends in no tag.
func (s *Service) brief(job Job, a session.Agent, request string) (string, error) {
	binary, err := s.root.Binary()
	if err != nil {
		return "", err
	}
	if job.Kind != Onboard && a.NeedsIntroduction() {
		request = a.Instructions(binary) + "\n\n" + request
	}
	head := fmt.Sprintf("# MAM job %s (%s, for %s)\n\n%s\n\n## How to finish\n\n",
		job.ID, job.Kind, job.Session, strings.TrimRight(request, "\n"))
	if job.ByMessage {
		return head + finishByMessage, nil
	}
	if job.ByMarkedMessage {
		return head + fmt.Sprintf(finishByMarkedMessage, text.ShellCommand(binary, "job", "fail", job.ID)), nil
	}
	done := text.ShellCommand(binary, "job", "done", job.ID)
	return head + fmt.Sprintf(finishByCommand, s.path(job.ID, reportFile), done), nil
}

// addReminder adds the reminder only once, even if a waiter was killed after adding it.
func (s *Service) addReminder(job Job, problem error) error {
	path := s.path(job.ID, briefFile)
	brief, err := text.ReadFile(path, 1<<32)
	if err != nil {
		return err
	}
	addition := fmt.Sprintf(reminder, problem)
	return statefile.Write(path, []byte(strings.TrimSuffix(brief, addition)+addition))
}
