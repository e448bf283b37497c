package grok

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

// askingTools would wait for a person.
var askingTools = []string{"ask_user_question", "enter_plan_mode", "exit_plan_mode"}

var guardedTools = map[string]sandbox.Tool{
	"run_terminal_command":           {Runs: "command"},
	"monitor":                        {Runs: "command"},
	"read_file":                      {Reads: "target_file"},
	"list_dir":                       {Reads: "target_directory"},
	"grep":                           {Searches: "path"},
	"write":                          {Writes: "file_path"},
	"search_replace":                 {Writes: "file_path"},
	"web_search":                     {Online: true},
	"web_fetch":                      {Online: true},
	"todo_write":                     {},
	"get_command_or_subagent_output": {},
	"wait_commands_or_subagents":     {},
	"kill_command_or_subagent":       {},
}

const (
	alwaysApprove = "--always-approve"
	// guardPatience is how long grok may take to run its first hook before its hooks count as switched off.
	guardPatience = 30 * time.Second
)

func setsOwnPermissions(in agent.Instance) bool {
	return in.GivenFlag("--permission-mode", alwaysApprove, "--yolo") != ""
}

// definitionFile describes MAM's agent to grok. It is the one place where hooks can be given to a single process.
func definitionFile(in agent.Instance) string { return filepath.Join(in.StateDir, "grok-agent.md") }

// hookProof is the file that the first hook makes, which shows that grok has loaded the guard.
func hookProof(in agent.Instance) string { return filepath.Join(in.StateDir, "grok-hooks-run") }

// permit adds to the command what keeps grok to its level of permissions.
func permit(ctx context.Context, command *agent.Command, launch agent.Launch) error {
	for _, stale := range []string{definitionFile(launch.Instance), hookProof(launch.Instance)} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	command.Argv = append(command.Argv, launch.DefaultFlag(strings.Join(askingTools, ","), "--disallowed-tools")...)
	switch {
	case setsOwnPermissions(launch.Instance):
		command.Argv = append(command.Argv, allowRules(launch)...)
		return nil
	case launch.Settings.Permissions == registry.Full:
		command.Argv = append(command.Argv, alwaysApprove)
		return nil
	}
	return confine(ctx, command, launch)
}

// confine has grok approve everything, and the guard refuse. By its own rules grok can only ask, even in the mode
// dontAsk. Its own sandbox takes profiles only from the user's files, and would keep it from its own login.
func confine(ctx context.Context, command *agent.Command, launch agent.Launch) error {
	if err := launch.RefuseFlags("MAM's own definition of the agent carries its permissions", "--agent"); err != nil {
		return err
	}
	policy, err := sandbox.For(ctx, launch)
	if err != nil {
		return err
	}
	if launch.Sandboxed {
		shell, err := policy.WriteShell(launch.Instance)
		if err != nil {
			return err
		}
		// grok takes GROK_SHELL only if it is the same kind of shell as SHELL.
		command.Env = append(command.Env, "GROK_SHELL="+shell, "SHELL=/bin/bash")
	}
	guard, err := policy.WriteGuard(launch, guardedTools)
	if err != nil {
		return err
	}
	command.Argv = append(command.Argv, alwaysApprove, "--agent", definitionFile(launch.Instance))
	// A sub-agent has a definition of its own, without the guard.
	if launch.GivenFlag("--no-subagents") == "" {
		command.Argv = append(command.Argv, "--no-subagents")
	}
	return writeDefinition(launch, guard)
}

func writeDefinition(launch agent.Launch, guard []string) error {
	type object = map[string]any
	in := launch.Instance
	// grok lets a call pass if the hook takes too long, or fails with any other status than 2.
	hook := func(line string) []object {
		// grok would expand a $ in a path, quoted or not, so the shell has to print it.
		line = strings.ReplaceAll(line, "$", `'"$(printf '\044')"'`)
		return []object{{"hooks": []object{{"type": "command", "command": line, "timeout": 600}}}}
	}
	// JSON is valid as the YAML at the head of a definition. With no text after it, grok keeps its own instructions.
	head, err := json.Marshal(object{
		"name":            "mam",
		"description":     "A resident agent of multi-agent-mux",
		"disallowedTools": askingTools,
		"hooks": object{
			"SessionStart": hook(": >" + text.ShellCommand(hookProof(in))),
			"PreToolUse":   hook(text.ShellCommand(guard...) + " || exit 2"),
			"Stop":         hook(text.ShellCommand(launch.HookCommand...)),
		},
	})
	if err != nil {
		return err
	}
	return statefile.Write(definitionFile(in), []byte("---\n"+string(head)+"\n---\n"))
}

// awaitGuard keeps an agent from counting as idle until grok has shown that it runs the guard.
func awaitGuard(in agent.Instance) agent.Status {
	switch {
	case agent.Modified(definitionFile(in)).IsZero() || !agent.Modified(hookProof(in)).IsZero():
		return agent.Status{State: agent.Idle}
	case time.Since(in.Launched()) < guardPatience:
		return agent.Status{State: agent.Starting}
	}
	const cause = "it does not run the hooks that enforce its permissions: check that its settings allow hooks"
	return agent.Status{State: agent.Blocked, Dialog: cause}
}
