// Package acp makes an agent kind of any CLI that speaks the Agent Client Protocol (ACP) on its standard streams.
// The package host drives the CLI, so a kind is only the data that starts it.
package acp

import (
	"context"
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/acp/host"
	"multi-agent-mux/core/internal/agent/relay"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/mux"
)

// CLI is the data of one kind. In its arguments and variables, $SETTINGS stands for the file that Settings becomes,
// and $COPIES for the folder that SkipsIgnoredFiles needs.
type CLI struct {
	Name, Executable, Vendor, TestedVersion string
	// Namesake is a piece of the version text of another program that has the same name.
	Namesake string
	// Login is the command with which a person logs in.
	Login string

	// Args start the CLI as an ACP agent, and Env is added to its environment.
	Args, Env []string
	// Trusted is added to Args for an agent that trusts its folder, and Offline for one whose network is closed.
	Trusted, Offline []string
	// ModelFlag and EffortFlag take those settings. Without a flag, a setting goes through the protocol.
	ModelFlag, EffortFlag string
	// NoEffort marks a CLI that takes effort in neither way.
	NoEffort bool
	// Mode is the session mode in which the CLI asks before it acts, where no argument sets that.
	Mode string
	// Settings is the template of a settings file, which is given a launch's limits.
	Settings string
	// SettingsIn is where the sandbox shows that file, to a CLI that cannot be told its path.
	SettingsIn *Folder
	// SkipsIgnoredFiles marks a CLI that reads no file which git ignores, so it gets copies of the jobs' files.
	SkipsIgnoredFiles bool
	// Unasked names the tools that act without asking, and that only the sandbox can limit.
	Unasked string

	// Folders are those that the CLI must write to, and Logins the credentials of other tools that it reads.
	Folders, Logins []Folder
	Habits          host.Habits
}

// Folder lies at Below in the folder that Variable names, or else in the one called Fallback in HOME.
type Folder struct{ Variable, Fallback, Below string }

func (f Folder) path(in agent.Instance) string {
	return filepath.Join(in.HomeFolder(f.Variable, f.Fallback), f.Below)
}

func pathsOf(in agent.Instance, folders []Folder) (paths []string) {
	for _, folder := range folders {
		paths = append(paths, folder.path(in))
	}
	return paths
}

// Kind describes the CLI.
func (c CLI) Kind() agent.Kind {
	kind := agent.Kind{
		Name:          c.Name,
		Executable:    c.Executable,
		Namesake:      c.Namesake,
		Vendor:        c.Vendor,
		TestedVersion: c.TestedVersion,

		OnlyByMessage: true,
		TakesEffort:   !c.NoEffort,
		ExitLine:      host.ExitLine,
		InterruptKeys: []mux.Key{mux.CtrlC},
		ClearKeys:     []mux.Key{mux.CtrlU},

		Launch:  c.launchCommand,
		Inspect: inspect,
		Now:     relay.Now,
		Events:  relay.Events,
		Tokens:  relay.Tokens,
		Visited: relay.Visited,
		ValidID: host.ValidID,
		Offers:  offers,
		Stored:  isStored,
		Use:     useOf,
		Purge:   c.purge,
	}
	for _, folder := range c.Folders {
		if folder.Variable != "" {
			kind.HomeVariables = append(kind.HomeVariables, folder.Variable)
		}
	}
	// Only a CLI whose own folders are known can run in a sandbox.
	if len(c.Folders) > 0 {
		kind.CheckSandbox = func(ctx context.Context, _ agent.Instance) error { return sandbox.ProbeEnclosure(ctx) }
	}
	return kind.WithDefaults()
}

// inspect takes the state from the host's signals, and from the screen only what is typed after the last prompt.
func inspect(in agent.Instance, screen *mux.Screen) agent.Status {
	status := relay.Reported(in)
	status.Supervised = status.State == agent.Starting
	if screen == nil || status.State != agent.Idle {
		return status
	}
	shown := "\n" + screen.Text()
	at := strings.LastIndex(shown, "\n"+host.Prompt)
	if at < 0 {
		return agent.Status{State: agent.Unknown}
	}
	status.Input = strings.TrimSpace(shown[at+len("\n"+host.Prompt):])
	return status
}

// offers is what the CLI last said of itself. Where that went with a deleted .mam/, a conversation that has been used
// is worth a try.
func offers(in agent.Instance) agent.Offers {
	known, _ := host.LoadKnown(in.StateDir)
	if known.Version == 0 && in.Used != "" {
		return agent.Offers{Resume: true}
	}
	return known.Offers
}

// isStored cannot ask the CLI. If it has lost the conversation, it refuses to open it, and the resume fails.
func isStored(_ context.Context, in agent.Instance, id string) (bool, error) {
	known, err := host.LoadKnown(in.StateDir)
	return known.Used == id || in.Used == id, err
}

// purge starts the CLI as it is installed now, to have it delete the conversation.
func (c CLI) purge(ctx context.Context, in agent.Instance, id string) error {
	return host.Delete(ctx, in, c.argv(agent.Launch{Instance: in}), id)
}

// useOf finds a person's copy of the CLI that was started with the ID as an argument.
func useOf(_ agent.Instance, id string) (agent.Use, error) {
	return agent.Use{IsHolder: func(argv []string) bool {
		return agent.FlagValue(argv, "--session", "--resume", "-S", "-r") == id
	}}, nil
}
