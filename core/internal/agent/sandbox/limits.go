package sandbox

import (
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/registry"
)

// LimitsFile holds the Limits of the agent's latest launch, for its briefs. An agent without limits has none.
func LimitsFile(in agent.Instance) string { return filepath.Join(in.StateDir, "limits.md") }

// Limits tells an agent what it may not do, so that it neither tries to get round a refusal nor hides one.
func Limits(launch agent.Launch) string {
	limits := []string{writeLimit(launch), "You cannot read credentials, such as ~/.ssh."}
	switch network := launch.Settings.Network; {
	case network.Closed():
		limits = append(limits, "You cannot reach the network.")
	case !network.Open():
		limits = append(limits, "You can reach no host but "+network.String()+".")
	}
	switch allowed := launch.AllowedCommands(); {
	case launch.Sandboxed:
		limits = append(limits,
			"Start a server and its client in one command. Docker, other agents and outside programs are out of reach.")
	case len(allowed) > 0:
		limits = append(limits, "Besides any that this brief names, you can run only these commands: `"+
			strings.Join(allowed, "`, `")+"`.")
	default:
		limits = append(limits, "You can run no command, besides any that this brief names.")
	}
	return "- " + strings.Join(limits, "\n- ") + "\n"
}

func writeLimit(launch agent.Launch) string {
	places := strings.Join(append([]string{"$TMPDIR", "build caches"}, launch.WritableFolders()...), ", ")
	if launch.Settings.Permissions == registry.ReadOnly {
		return "You can write only in " + places + ". Run tests that write to the tree in a copy under $TMPDIR."
	}
	return "You can write only in your working folder, " + places + ". Git's hooks and settings are read-only."
}

// WriteLimits saves the Limits for the agent's briefs.
func WriteLimits(launch agent.Launch) error {
	return statefile.Write(LimitsFile(launch.Instance), []byte(Limits(launch)))
}
