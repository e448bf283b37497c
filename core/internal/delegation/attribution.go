package delegation

import (
	"cmp"

	"multi-agent-mux/core/internal/agent"
)

// anyJob is the Job of a prompt whose text the CLI does not show.
const anyJob = "*"

// attribution keeps, of an agent's signals since a delivery, those of that job: from the prompt that carried its
// line, in that conversation, up to the next job's prompt.
type attribution struct {
	job          string
	conversation string
	signals      []agent.Event
	// superseded is set once the agent has gone on to another job or conversation.
	superseded bool
}

func (a *attribution) confirmed() bool { return len(a.signals) > 0 }

func (a *attribution) take(events []agent.Event) {
	for _, event := range events {
		ours := event.Type == agent.Prompted && (event.Job == a.job || event.Job == anyJob)
		switch {
		case a.superseded || !a.confirmed() && !ours:
		case event.Type == agent.Prompted && event.Job != "" && !ours:
			a.supersede(event)
		case a.conversation == "" || cmp.Or(event.Conversation, a.conversation) == a.conversation:
			a.conversation = cmp.Or(a.conversation, event.Conversation)
			a.signals = append(a.signals, event)
		case event.Type == agent.Opened:
			a.supersede(event)
		}
	}
}

// supersede closes the job's turn, if nothing has: no end of it will be signalled any more.
func (a *attribution) supersede(by agent.Event) {
	a.superseded = true
	if _, ended := turnEnd(a.signals); !ended {
		a.signals = append(a.signals, agent.Event{Type: agent.Interrupted, At: by.At, Key: by.Key})
	}
}
