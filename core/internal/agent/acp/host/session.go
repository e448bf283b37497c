package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

const longestID = 1024

// ValidID accepts any short line. The ID is the CLI's own choice, and is only ever sent back to it as JSON.
func ValidID(id string) bool { return id != "" && text.Line(id, longestID) == id }

func offersOf(capabilities sdk.AgentCapabilities) agent.Offers {
	return agent.Offers{
		Resume: capabilities.LoadSession || capabilities.SessionCapabilities.Resume != nil,
		Delete: capabilities.SessionCapabilities.Delete != nil,
	}
}

// openSession opens the conversation id, or a new one if id is empty, and gives it the agent's settings.
func (p *process) openSession(ctx context.Context, c Config, can sdk.AgentCapabilities, id string) (string, error) {
	method := sdk.AgentMethodSessionNew
	var request any = sdk.NewSessionRequest{Cwd: c.Dir, McpServers: []sdk.McpServer{}}
	if id != "" {
		method = sdk.AgentMethodSessionLoad
		request = sdk.LoadSessionRequest{Cwd: c.Dir, McpServers: []sdk.McpServer{}, SessionId: sdk.SessionId(id)}
		if !can.LoadSession {
			method = sdk.AgentMethodSessionResume
		}
	}
	opened, err := ask[openedSession](ctx, p, openPatience, method, request)
	if err != nil {
		return "", err
	}
	if id != "" {
		opened.SessionID = sdk.SessionId(id)
	}
	if !ValidID(string(opened.SessionID)) {
		return "", fmt.Errorf("it gave %q as the ID of its conversation", text.Line(string(opened.SessionID), 80))
	}
	return string(opened.SessionID), p.configure(ctx, c, opened)
}

// openedSession is what the host needs of the reply to session/new, session/load and session/resume.
type openedSession struct {
	SessionID     sdk.SessionId
	ConfigOptions []sdk.SessionConfigOption
}

func (p *process) configure(ctx context.Context, c Config, opened openedSession) error {
	if c.Mode != "" {
		request := sdk.SetSessionModeRequest{SessionId: opened.SessionID, ModeId: sdk.SessionModeId(c.Mode)}
		if _, err := ask[any](ctx, p, startPatience, sdk.AgentMethodSessionSetMode, request); err != nil {
			return err
		}
	}
	if err := p.choose(ctx, opened, "model", sdk.SessionConfigOptionCategoryModel, c.Model); err != nil {
		return err
	}
	return p.choose(ctx, opened, "effort", sdk.SessionConfigOptionCategoryThoughtLevel, c.Effort)
}

// choose sets the CLI's option of a category, unless value is empty.
func (p *process) choose(
	ctx context.Context, opened openedSession, setting string, category sdk.SessionConfigOptionCategory, value string,
) error {
	if value == "" {
		return nil
	}
	at := slices.IndexFunc(opened.ConfigOptions, func(option sdk.SessionConfigOption) bool {
		return option.Select != nil && option.Select.Category != nil && *option.Select.Category == category
	})
	if at < 0 {
		return fmt.Errorf("it offers no choice of %s over ACP; leave that setting out, and use its own arguments",
			setting)
	}
	request := sdk.SetSessionConfigOptionRequest{ValueId: &sdk.SetSessionConfigOptionValueId{
		SessionId: opened.SessionID, ConfigId: opened.ConfigOptions[at].Select.Id,
		Value: sdk.SessionConfigValueId(value),
	}}
	if _, err := ask[any](ctx, p, startPatience, sdk.AgentMethodSessionSetConfigOption, request); err != nil {
		return fmt.Errorf("cannot set its %s to %q: %w", setting, value, err)
	}
	return nil
}

// Delete starts the CLI of a stopped agent to have it delete one conversation. One that it lacks is a success.
func Delete(ctx context.Context, in agent.Instance, argv []string, id string) error {
	dir := in.Pane.Cwd
	if _, err := os.Stat(dir); err != nil {
		dir = os.TempDir()
	}
	p, err := startProcess(argv, dir, in.AtHome(os.Environ()), io.Discard, deaf{})
	if err != nil {
		return err
	}
	defer p.stop()
	if _, err := p.initialize(ctx); err != nil {
		return err
	}
	request := sdk.DeleteSessionRequest{SessionId: sdk.SessionId(id)}
	_, err = ask[any](ctx, p, agent.CommandTimeout, sdk.AgentMethodSessionDelete, request)
	if reported, ok := errors.AsType[agentError](err); ok && reported.code == codeNotFound {
		return nil
	}
	return err
}

// deaf is the listener of a CLI that gets no prompt.
type deaf struct{}

func (deaf) update(sdk.SessionNotification) {}
func (deaf) stray(string)                   {}
func (deaf) lost(error)                     {}

func (deaf) permit(sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome { return cancelled() }
