package session

import (
	"fmt"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

var duties = map[registry.Role]string{
	registry.Planner:  "You plan tasks, settle disputes between the creator and a reviewer, and edit no file.",
	registry.Creator:  "You implement tasks in the working tree, and answer the reviewers' objections.",
	registry.Reviewer: "You judge the creator's changes on evidence, and edit no file.",
}

const instructions = `You are %s, a %s in a team of coding agents in %s. %s
The user sends you jobs, each as a line that names a brief. Read it, do what it asks and finish as it says.
Never touch another agent's job, or other files under .mam/.`

// Instructions tell the agent its role, and how jobs work. binary is the path of mam.
func (a Agent) Instructions(binary string) string {
	told := fmt.Sprintf(instructions, a.Name, a.Role, a.Pane.Cwd, duties[a.Role])
	// The team changes while an agent runs. Only an agent outside a sandbox can reach the others.
	if a.Settings.Permissions == registry.Full {
		told += " `" + text.ShellCommand(binary, "status") + "` lists the team."
	}
	return told
}

// NeedsIntroduction reports whether the agent's next brief must begin with its Instructions, because its CLI was
// launched without them and its conversation has had no job.
func (a Agent) NeedsIntroduction() bool {
	return !a.Kind.Silent && !a.Instructed() && (a.Used == "" || a.Used != a.ConversationID)
}
