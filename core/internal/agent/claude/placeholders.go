package claude

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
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

// sweepCommand removes the placeholders, for the end of a turn. Beside a server that was left running they would
// stay all night: the user's `git add -A` would take them, and the one for git's lock would block `git config`.
func sweepCommand(ctx context.Context, launch agent.Launch) string {
	find := []string{"find"}
	for _, name := range placeholders {
		find = append(find, launch.Abs(name))
	}
	if git, err := changes.FoldersOf(ctx, launch.Pane.Cwd); err == nil {
		find = append(find, filepath.Join(git.Common, "config.lock"))
	}
	// Most of the paths are missing as a rule, which is no failure.
	return text.ShellCommand(find...) + " -maxdepth 0 -type f -size 0 -perm 444 -delete 2>/dev/null || true"
}
