package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

// Rules decide the permission requests of one agent.
type Rules struct {
	Level  registry.Permissions
	Policy sandbox.Policy
	// Sandboxed says that every command runs in the sandbox. Without that, only those of Allow may run.
	Sandboxed bool
	Allow     []string
}

// toolCall is what the CLI has said of one call of a tool. It says that piece by piece.
type toolCall struct {
	kind    sdk.ToolKind
	title   string
	command string
	paths   []string
	ended   bool
}

// add takes in what an update says.
func (c *toolCall) add(update sdk.ToolCallUpdate) {
	c.kind = cmp.Or(valueOf(update.Kind), c.kind)
	c.title = cmp.Or(text.Shorten(valueOf(update.Title), longestCommand), c.title)
	status := valueOf(update.Status)
	c.ended = c.ended || status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed
	var paths []string
	for _, location := range valueOf(update.Locations) {
		paths = append(paths, location.Path)
	}
	input := valueOf(update.RawInput)
	for _, content := range valueOf(update.Content) {
		if content.Diff != nil {
			paths = append(paths, content.Diff.Path)
		} else if input == nil && content.Content != nil && content.Content.Content.Text != nil {
			input = []byte(content.Content.Content.Text.Text) // kimi shows a tool's input only as its content
		}
	}
	var arguments struct{ Command, Path string }
	_ = json.Unmarshal(input, &arguments) // each tool has its own input, and need not have these members
	c.command = cmp.Or(text.Shorten(arguments.Command, longestCommand), c.command)
	if len(paths) == 0 && arguments.Path != "" {
		paths = []string{arguments.Path}
	}
	if len(paths) > 0 {
		c.paths = paths
	}
}

// valueOf is the zero value for a member that an update leaves out.
func valueOf[T any](member sdk.Patch[T]) T {
	value, _ := member.Value()
	return value
}

// longestCommand bounds what is kept of a call. A command that was cut has a line break, so it is never allowed.
const longestCommand = 4096

// refusal is nil if the call may go ahead. dir is the agent's folder.
func (r Rules) refusal(call toolCall, dir string) error {
	if r.Level == registry.Full {
		return nil
	}
	switch call.kind {
	case sdk.ToolKindThink:
		return nil
	case sdk.ToolKindRead, sdk.ToolKindSearch:
		if call.kind == sdk.ToolKindSearch && !r.Sandboxed && r.holdSecret(call.paths) {
			return errors.New("that folder holds credentials; search a narrower one")
		}
		return r.checkPaths(call.paths, dir, "read", sandbox.ReadOnly, sandbox.Writable)
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		if len(call.paths) == 0 && r.Level == registry.ReadOnly {
			return errors.New("this agent is read-only")
		}
		return r.checkPaths(call.paths, dir, "change", sandbox.Writable)
	case sdk.ToolKindExecute:
		if r.Sandboxed || r.allows(cmp.Or(call.command, call.title)) {
			return nil
		}
		return errors.New("with no sandbox, this agent may run only the commands that the user has allowed")
	case sdk.ToolKindSwitchMode:
		if r.Sandboxed { // which holds even in a mode that asks nothing
			return nil
		}
	case sdk.ToolKindFetch:
		if r.Policy.Network.Open() {
			return nil
		}
		return errors.New("the network is closed to this agent")
	}
	return errors.New("this tool needs full permissions")
}

func (r Rules) checkPaths(paths []string, dir, verb string, enough ...sandbox.Access) error {
	for _, path := range paths {
		// What "~" or a step back from a link means is up to the CLI, so neither can be judged.
		unclear := strings.HasPrefix(path, "~") || slices.Contains(strings.Split(path, "/"), "..")
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if unclear || !slices.Contains(enough, r.Policy.AccessTo(path)) {
			return fmt.Errorf("this agent may not %s %s", verb, path)
		}
	}
	return nil
}

func (r Rules) holdSecret(folders []string) bool {
	return slices.ContainsFunc(sandbox.Existing(r.Policy.Paths(sandbox.Secret)), func(secret string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return sandbox.Holds(folder, secret) })
	})
}

var shellSyntax = text.Pattern("[;&|<>`$(){}\n]")

// allows takes an allowed command line as it is, or with further arguments that cannot start another command.
func (r Rules) allows(command string) bool {
	return slices.ContainsFunc(r.Allow, func(allowed string) bool {
		rest, found := strings.CutPrefix(strings.TrimSpace(command), allowed)
		return found && (rest == "" || rest[0] == ' ' && !shellSyntax().MatchString(rest))
	})
}

// isQuestion tells a question for a person, whose answers some CLIs offer as several ways to allow a call.
func isQuestion(call toolCall, options []sdk.PermissionOption) bool {
	answers := slices.DeleteFunc(slices.Clone(options), func(option sdk.PermissionOption) bool {
		return option.Kind != sdk.PermissionOptionKindAllowOnce
	})
	return len(answers) > 1 && cmp.Or(call.kind, sdk.ToolKindOther) == sdk.ToolKindOther
}

// pick selects the option of a kind. The host never picks a lasting one, which the CLI would save in its settings.
func pick(options []sdk.PermissionOption, kind sdk.PermissionOptionKind) sdk.RequestPermissionOutcome {
	at := slices.IndexFunc(options, func(option sdk.PermissionOption) bool { return option.Kind == kind })
	if at < 0 {
		return cancelled()
	}
	return sdk.RequestPermissionOutcome{Selected: &sdk.RequestPermissionOutcomeSelected{OptionId: options[at].OptionId}}
}

func cancelled() sdk.RequestPermissionOutcome {
	return sdk.RequestPermissionOutcome{Cancelled: &sdk.RequestPermissionOutcomeCancelled{}}
}
