package claude

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/changes"
)

// placeholders are the names that the sandbox protects in the working folder. While a command runs, each that does
// not exist is an empty, read-only file there. The command sees a device, on which `git add -A` would fail.
var placeholders = strings.Fields(`.bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc
	.vscode .zprofile .zshrc .claude/agents .claude/commands .claude/hooks .claude/launch.json .claude/loop.md
	.claude/output-styles .claude/routines .claude/scheduled_tasks.json .claude/settings.json
	.claude/settings.local.json .claude/skills .claude/workflows`)

// commandEnv is the policy's environment, in which git also ignores the placeholders.
func commandEnv(ctx context.Context, launch agent.Launch, policy sandbox.Policy) (object, error) {
	usual := filepath.Join(launch.HomeFolder("XDG_CONFIG_HOME", ".config"), "git", "ignore")
	usersList, _ := os.ReadFile(launch.Abs(cmp.Or(changes.IgnoreFile(ctx, launch.Pane.Cwd), usual))) // often missing
	var patterns []byte
	for _, name := range placeholders {
		patterns = fmt.Appendf(patterns, "**/%s\n!**/%[1]s/\n", name) // a real folder of that name is not ignored
	}
	path := filepath.Join(launch.StateDir, "gitignore")
	env := object{}
	ignore := sandbox.GitSetting(policy.Env, "core.excludesFile", path)
	for _, entry := range slices.Concat(policy.Env, ignore) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env, statefile.Write(path, append(patterns, usersList...))
}

func placeholderPaths(ctx context.Context, launch agent.Launch) (paths []string) {
	for _, name := range placeholders {
		paths = append(paths, launch.Abs(name))
	}
	if git, err := changes.FoldersOf(ctx, launch.Pane.Cwd); err == nil {
		paths = append(paths, filepath.Join(git.Common, "config.lock"))
	}
	return paths
}

// sweepList tells the hook, which knows nothing else of the launch, where placeholders may lie.
func sweepList(stateDir string) string { return filepath.Join(stateDir, "placeholders") }

func writeSweepList(stateDir string, paths []string) error {
	return statefile.Write(sweepList(stateDir), []byte(strings.Join(paths, "\x00")))
}

// sandboxPatience is far below the time after which Claude Code gives up on a hook.
const sandboxPatience = 10 * time.Second

// sweepPlaceholders removes them when the agent's work ends. Beside a server that was left running they would
// stay all night: the user's `git add -A` would take them, and the one for git's lock would block `git config`.
func sweepPlaceholders(stateDir string, event agent.Event) {
	if !endsWork(event) && event.Type != agent.Failed {
		return
	}
	listed, _ := os.ReadFile(sweepList(stateDir)) // Without a list there is nothing to remove.
	if len(listed) == 0 {
		return
	}
	// A sandbox fails to start if one of its placeholders vanishes meanwhile, and a late one would put them back.
	proc.AwaitCallersSandboxes(sandboxPatience)
	for path := range strings.SplitSeq(string(listed), "\x00") {
		if changes.IsPlaceholder(path) {
			_ = os.Remove(path) // Claude Code may have been quicker.
		}
	}
}
