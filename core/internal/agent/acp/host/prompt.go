package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/relay"
	"multi-agent-mux/core/internal/base/debug"
)

const (
	checkInterval  = 200 * time.Millisecond
	cancelPatience = 5 * time.Second
	// refusalsPerTurn bounds how often an agent is told to go on, in case it only ever asks for what it cannot have.
	refusalsPerTurn = 50
)

var (
	errInterrupted = errors.New("interrupted")
	// errStuck says that the CLI ignores a cancellation, so it has to be started again.
	errStuck = errors.New("it did not end its turn when it was told to")
)

// runTurn sends a prompt and records how the turn ended. An error means that the CLI cannot take another.
func (h *host) runTurn(ctx context.Context, prompt string) error {
	select {
	case <-h.terminal.interrupts: // pressed while there was nothing to interrupt
	default:
	}
	h.known.Used = h.session
	if err := h.known.save(h.stateDir); err != nil {
		return err
	}
	h.record(agent.Event{Type: agent.Prompted, Conversation: h.session, Job: agent.JobOf(prompt)})
	ended := h.converse(ctx, prompt)
	h.terminal.flush()

	event := agent.Event{Type: agent.TurnEnded, Conversation: h.session, Text: ended.message}
	switch {
	case ctx.Err() != nil || ended.disconnected:
		return nil // the job ends because the agent has exited
	case errors.Is(ended.failure, errInterrupted):
		event.Type, event.Text = agent.Interrupted, ""
		h.terminal.notef("interrupted")
	case ended.failure != nil:
		event.Type, event.Reason, event.Text = agent.Failed, reasonOf(ended.failure), ended.failure.Error()
		if event.Reason == agent.Auth {
			event.Text += "; " + h.config.howToLogIn() + ", then stop and resume the agent"
		}
		h.terminal.notef("the turn failed: %s", event.Text)
	}
	h.record(event)
	if ended.stuck {
		return errStuck
	}
	return nil
}

// converse sends a prompt, and then tells a CLI to go on that has stopped at a refusal to ask a person what to do.
func (h *host) converse(ctx context.Context, prompt string) ending {
	defer func() { _ = h.config.emptyCopies() }()
	prompt, err := h.config.copyJob(prompt)
	if err != nil {
		return ending{failure: fmt.Errorf("cannot copy the job's files for %s: %w", h.config.Name, err)}
	}
	ended := h.send(ctx, prompt)
	for i := 0; ended.refused != nil && i < refusalsPerTurn; i++ {
		ended = h.send(ctx, fmt.Sprintf("That step was refused, because %v. Go on without it.", ended.refused))
	}
	return ended
}

// ending is how one prompt ended.
type ending struct {
	message string
	failure error
	// refused is set if the CLI stopped at a refusal, without asking the model what to do next.
	refused             error
	stuck, disconnected bool
}

type reply struct {
	sdk.PromptResponse
	err error
}

func (h *host) send(ctx context.Context, prompt string) ending {
	h.startTurn(true)
	defer h.startTurn(false)
	replies := make(chan reply, 1)
	p, request := h.process, sdk.PromptRequest{
		SessionId: sdk.SessionId(h.session), Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)},
	}
	go func() {
		defer debug.ExitOnPanic()
		response, err := sdk.SendRequest[sdk.PromptResponse](p.conn, ctx, sdk.AgentMethodSessionPrompt, request)
		replies <- reply{response, err}
	}()

	checks := time.NewTicker(checkInterval)
	defer checks.Stop()
	for {
		select {
		case r := <-replies:
			return h.endingOf(r)
		case <-ctx.Done():
			return ending{}
		case <-h.terminal.interrupts:
			return h.cancel(ctx, errInterrupted, replies)
		case now := <-checks.C:
			if cause := h.trouble(now); cause != nil {
				return h.cancel(ctx, cause, replies)
			}
		}
	}
}

// startTurn forgets what the CLI has sent so far.
func (h *host) startTurn(prompted bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.turn, h.prompted = newTurn(h.config.Habits), prompted
}

func (h *host) trouble(now time.Time) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.turn.trouble(now)
}

// cancel tells the CLI to end its turn, and waits a little for that.
func (h *host) cancel(ctx context.Context, cause error, replies <-chan reply) ending {
	h.mu.Lock()
	h.turn.cancelling = true
	h.mu.Unlock()
	// A CLI that no longer reads its input would block the write.
	conn, notification := h.process.conn, sdk.CancelNotification{SessionId: sdk.SessionId(h.session)}
	go func() { _ = conn.SendNotification(ctx, sdk.AgentMethodSessionCancel, notification) }()
	select {
	case r := <-replies:
		h.endingOf(r) // for its tokens
		return ending{failure: cause}
	case <-time.After(cancelPatience):
		return ending{failure: cause, stuck: true}
	}
}

func (h *host) endingOf(r reply) ending {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.turn
	h.recordTokens(t, r.Usage)
	stopped := r.StopReason == sdk.StopReasonEndTurn || r.StopReason == sdk.StopReasonCancelled
	switch {
	case t.fault != nil:
		return ending{failure: t.fault}
	case r.err != nil && h.process.gone() && !isReply(r.err):
		return ending{disconnected: true}
	case r.err != nil:
		return ending{failure: described(r.err)}
	case t.reported != nil:
		return ending{failure: t.reported}
	case t.refused != nil && stopped:
		return ending{refused: t.refused}
	case r.StopReason != sdk.StopReasonEndTurn:
		// What was said until then may be half an answer.
		return ending{failure: fmt.Errorf("the agent stopped its turn early, for the reason %q", r.StopReason)}
	}
	return ending{message: t.takeMessage()}
}

// isReply tells a CLI's own error from the library's word on a broken connection, which is an internal error.
func isReply(err error) bool {
	reported, ok := errors.AsType[*sdk.RequestError](err)
	return ok && reported.Code != sdk.NewInternalError(nil).Code
}

func (h *host) recordTokens(t *turn, usage *sdk.Usage) {
	tokens := t.tokens
	if usage != nil {
		tokens = usage.TotalTokens
		if h.config.Habits.UsageAddsUp {
			tokens, h.tokensSoFar = tokens-h.tokensSoFar, tokens
		}
	}
	if tokens > 0 {
		h.record(agent.Event{Type: relay.Spent, Tokens: tokens})
	}
}
