package session

import (
	"context"
	"slices"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
)

// shellPatience is how long a restored shell may spend on its start-up files before it resumes the agent.
const shellPatience = 10 * time.Second

// hasConversation reports whether the pane holds the agent's conversation. An earlier one counts too, because the
// server may not have saved the change before it died.
func (a Agent) hasConversation(trace mux.Trace) bool {
	followed := a.Followed(nil)
	if trace.Conversation == "" || trace.Unconfirmed || trace.Mark == a.Pane.Mark {
		return false
	}
	return trace.Conversation == followed.ConversationID ||
		trace.Name == a.Name && slices.Contains(followed.Earlier, trace.Conversation)
}

func (a Agent) isRestoredIn(trace mux.Trace) bool {
	return trace.Name == a.Name && a.hasConversation(trace)
}

// confirmedTraces looks into the panes that the server is not sure of.
func confirmedTraces(ctx context.Context, server mux.Restorer) ([]mux.Trace, error) {
	traces, err := server.Traces(ctx)
	for i := 0; i < len(traces) && err == nil; i++ {
		if traces[i].Unconfirmed {
			_, _, err = lookInside(ctx, server, &traces[i])
		}
	}
	return traces, err
}

// lookInside lists what the pane's shell has started, and confirms the conversation if one of those opens it.
func lookInside(
	ctx context.Context, server mux.Restorer, trace *mux.Trace,
) (started []proc.ID, unused bool, err error) {
	first, err := server.FirstProcess(ctx, trace.Pane)
	if err != nil || first == 0 {
		return nil, false, err
	}
	started = proc.Descendants(first)
	opensIt := func(id proc.ID) bool { return slices.Contains(proc.Argv(id.PID), trace.Conversation) }
	if slices.ContainsFunc(started, opensIt) {
		trace.Unconfirmed = false
	}
	shell, gone := proc.Identify(first)
	return started, gone == nil && len(started) == 0 && !shell.Listening(), nil
}

// closeRestored closes the server's copy of the agent, and the unused shell that it puts in the place of other agents.
func (a Agent) closeRestored(ctx context.Context, server mux.Restorer, traces []mux.Trace) error {
	for _, trace := range traces {
		if trace.Name != a.Name {
			continue
		}
		if err := a.closeUnlessInUse(ctx, server, trace); err != nil {
			return err
		}
	}
	return nil
}

// closeUnlessInUse may have to wait. A shell that is about to start the copy looks like one that a person works in,
// until it has started it.
func (a Agent) closeUnlessInUse(ctx context.Context, server mux.Restorer, trace mux.Trace) error {
	for deadline := time.Now().Add(shellPatience); ; time.Sleep(100 * time.Millisecond) {
		started, unused, err := lookInside(ctx, server, &trace)
		switch {
		case err != nil:
			return err
		case unused && trace.Dir == a.Pane.Cwd || a.isRestoredIn(trace):
			if err = a.Server.Close(ctx, trace.Pane); err == nil {
				proc.AwaitExit(started, exitPatience)
			}
			return err
		case !trace.Unconfirmed || time.Now().After(deadline):
			return nil
		}
	}
}
