package delegation

import (
	"context"
	"fmt"
	"strings"
	"time"

	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

const (
	onboardTimeout = 10 * time.Minute
	// onboardBlockedWait is short because the person who started the agent is still there, and can answer a dialog.
	onboardBlockedWait = time.Second
)

const welcome = `%s

The team so far:

%s
There is no work yet. Do not explore or change anything: report, in one line, that you are ready.`

// Onboard tells a new agent its role, its team and how jobs work, and records the conversation that this opens.
func (s *Service) Onboard(ctx context.Context, a *session.Agent) error {
	return s.OnboardAs(ctx, a, NewID())
}

// OnboardAs is Onboard for a caller that must record the job's ID first.
func (s *Service) OnboardAs(ctx context.Context, a *session.Agent, id string) error {
	rows, err := registry.Load(s.root)
	if err != nil {
		return err
	}
	binary, err := s.root.Binary()
	if err != nil {
		return err
	}
	var team strings.Builder
	for _, row := range rows.Running() {
		_, _ = fmt.Fprintf(&team, "- %s: %s (%s)\n", row.Name, row.Role, row.Agent)
	}
	request := Request{
		ID:      id,
		Kind:    Onboard,
		Session: a.Name,
		Timeout: onboardTimeout,
		Text:    fmt.Sprintf(welcome, a.Instructions(binary), team.String()),
	}
	if _, err := s.run(ctx, request, min(s.blockedWait, onboardBlockedWait)); err != nil {
		return err
	}
	return s.team.Follow(ctx, a, true)
}

// AwaitOnboarding is Wait for an onboarding job whose submitter has gone.
func (s *Service) AwaitOnboarding(ctx context.Context, id string) (Job, error) {
	return s.follow(ctx, id, waitOptions{blockedWait: min(s.blockedWait, onboardBlockedWait)})
}
