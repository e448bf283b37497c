// Package hermes is Nous Research's Hermes Agent. A plugin that only this process loads reports its turns.
package hermes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/relay"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// Kind is hermes.
type Kind struct{ relay.Signals }

// Traits are those of the tested version.
func (Kind) Traits() agent.Traits {
	return agent.Traits{
		Name: "hermes", Executable: "hermes", Vendor: "Nous Research", ReadsWithoutShell: true, TestedVersion: "0.19.0",
		HomeVariables:    []string{"HERMES_HOME"},
		NestingVariables: []string{"HERMES_SESSION_ID", "HERMES_INTERACTIVE", "HERMES_YOLO_MODE", pluginsVariable},
		AnswersByMessage: true,
		EnterDelay:       100 * time.Millisecond,
		ExitLine:         "/exit",
		InterruptKeys:    []mux.Key{mux.CtrlC},
		ClearKeys:        []mux.Key{mux.CtrlU},
	}
}

// Launch gives no ID: hermes makes its own.
func (k Kind) Launch(ctx context.Context, launch agent.Launch) (agent.Command, error) {
	if err := cmp.Or(
		launch.RefuseFlags(agent.ChoosesConversation, "--resume", "-r", "--continue", "-c"),
		launch.RefuseFlags(agent.HidesTurns, "--tui", "--safe-mode", "--query", "-q"),
	); err != nil {
		return agent.Command{}, err
	}
	command := agent.Command{Argv: []string{launch.Executable(k.Traits()), "chat", "--cli"}}
	if launch.Resume {
		command.ConversationID = launch.ConversationID
		command.Argv = append(command.Argv, "--resume", launch.ConversationID, "--no-restore-cwd")
	}
	if err := permit(&command, launch); err != nil {
		return agent.Command{}, err
	}
	command.Argv = slices.Concat(command.Argv, launch.DefaultFlag(launch.Settings.Model, "--model", "-m"), launch.Settings.Args)
	plugins, err := k.installPlugin(ctx, launch)
	command.Env = append(command.Env, pluginsVariable+"="+plugins)
	return command, err
}

// writeRootsVariable confines the file tools, but not the shell.
const writeRootsVariable = "HERMES_WRITE_SAFE_ROOT"

func permit(command *agent.Command, launch agent.Launch) error {
	settings := launch.Settings
	roots := append([]string{os.DevNull}, launch.WritableFolders()...) // an empty list would allow everything
	switch settings.Permissions {
	case registry.Full:
		command.Argv = append(command.Argv, "--yolo")
		return nil
	case registry.ReadOnly:
		command.Argv = append(command.Argv, launch.DefaultFlag("file,todo,web", "--toolsets", "-t")...)
		if len(settings.Allow) > 0 {
			command.Warnings = []string{"a read-only hermes has no shell, so it cannot run the commands of --allow"}
		}
	default:
		roots = append(roots, launch.Pane.Cwd, launch.JobsDir)
		command.Warnings = []string{"hermes keeps its file tools to the workspace, but not its shell: " +
			"it runs any command that it does not find dangerous, and asks about the others even with --allow"}
	}
	if at := slices.IndexFunc(roots, func(root string) bool { return strings.Contains(root, ":") }); at >= 0 {
		return fmt.Errorf("hermes cannot be kept to %s, whose path has a colon; rename it, or pass --permissions full", roots[at])
	}
	command.Env = []string{writeRootsVariable + "=" + strings.Join(roots, ":")}
	return nil
}
