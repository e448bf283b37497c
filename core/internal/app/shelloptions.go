package app

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

const (
	rollbackSetting = "MAM_LOOP_PY"
	theShellLoop    = "the shell loop (MAM_LOOP_PY=0)"
)

// UsesShellLoop reports whether the user has rolled back to the shell loop.
func UsesShellLoop(root workspace.Root) (bool, error) {
	settings, err := root.Settings()
	if err != nil {
		return false, err
	}
	switch value := settings.Get(rollbackSetting); value {
	case "", "0", "1":
		return value == "0", nil
	default:
		return false, fmt.Errorf("%s is %s; set it to 1 for the Go loop, or 0 for the shell loop",
			rollbackSetting, value)
	}
}

// RefuseIfRolledBack keeps what only the Go loop can do from running that loop after the user has turned it off.
func RefuseIfRolledBack(root workspace.Root, what string) error {
	shell, err := UsesShellLoop(root)
	if shell {
		return fmt.Errorf("%s does not have %s; set MAM_LOOP_PY=1 for this command, to use the Go loop",
			theShellLoop, what)
	}
	return err
}

// refuseBeyondShellLoop names all that a run asks for and the shell loop would not do, each with its way on.
func (a *App) refuseBeyondShellLoop(request RunRequest) error {
	file, err := teamfile.Trusted(a.Root)
	if err != nil {
		return err
	}
	notes, err := a.runs().KeptNotes()
	if err != nil {
		return err
	}
	flags, keys := optionsBeyondShellLoop(request, file)
	var lacks []string
	if len(flags) > 0 {
		lacks = append(lacks, strings.Join(flags, ", ")+"; leave that out")
	}
	if len(keys) > 0 {
		lacks = append(lacks, fmt.Sprintf("%s, which %s sets; take that out of the file and run `mam up`",
			strings.Join(keys, ", "), teamfile.Name))
	}
	if slices.Contains(flags, "--verify-final") || slices.Contains(keys, "verify_final") {
		lacks[len(lacks)-1] += ". To keep the final check, make it a part of the verify command"
	}
	if notes != "" {
		lacks = append(lacks, fmt.Sprintf("kept notes; put the text of %s into the task and rename that file",
			a.runs().KeptFile()))
	}
	if len(lacks) == 0 {
		return nil
	}
	return fmt.Errorf("%s does not have %s. Or set MAM_LOOP_PY=1 for the Go loop",
		theShellLoop, strings.Join(lacks, ". Nor does it have "))
}

// optionsBeyondShellLoop lists flags, and keys of the team file. An option that is at its default asks for nothing.
func optionsBeyondShellLoop(request RunRequest, file teamfile.File) (flags, keys []string) {
	defaults := loop.DefaultOptions()
	options := request.Settings.Over(file.Loop.Over(defaults))
	for _, option := range loop.OptionTable {
		switch {
		case option.In&loop.ShellLoop != 0 || reflect.DeepEqual(option.Field(&options), option.Field(&defaults)):
		case request.Settings[option.Name] != nil:
			flags = append(flags, "--"+option.Name)
		default:
			keys = append(keys, option.Key())
		}
	}
	add := func(names *[]string, name string, isGiven bool) {
		if isGiven {
			*names = append(*names, name)
		}
	}
	add(&flags, "--resume", request.Resume)
	add(&flags, "--fresh", request.Fresh)
	add(&flags, "--note", request.Note != "")
	add(&flags, "--plan-file", request.Plan != "")
	add(&flags, "--parent", request.Parent != "")
	add(&flags, "--idle-timeout", request.IdleTimeout != 0)
	add(&keys, "rules", len(file.Rules) > 0)
	add(&keys, "focus", len(file.Focus()) > 0)
	add(&keys, "fallback", len(file.Fallbacks()) > 0)
	return flags, keys
}

// noteShellLoopLimits names what the shell loop goes without, where that changes nothing in what is approved.
func (a *App) noteShellLoopLimits() {
	if overrides, _ := os.ReadDir(a.Root.BriefOverrides()); len(overrides) > 0 {
		a.user.Notef("warning: %s has briefs of its own, and does not use those in %s; put what they add into the task",
			theShellLoop, a.Root.BriefOverrides())
	}
	if a.Team.Settings.Get(workspace.NotifySetting) != "" {
		a.user.Notef("warning: %s runs MAM_NOTIFY when it ends, but not while an agent waits at a dialog", theShellLoop)
	}
}

// shellVariables are a run's options under the names by which shell_loop.sh knows them.
func shellVariables(start runner.Start) map[string]string {
	options := start.Options
	options.VerifyTimeout = cmp.Or(options.VerifyTimeout, options.Timeout)
	variables := map[string]string{
		"task": options.Task, "dir": options.Dir,
		"reviewers": strings.Join(options.Reviewers, " "), "not_asked": strings.Join(start.NotAsked, " "),
	}
	for _, option := range loop.OptionTable {
		if option.In&loop.ShellLoop != 0 {
			variables[option.Key()] = shellValue(option.Field(&options))
		}
	}
	return variables
}

// shellValue spells a field for bash. What is off or unset is empty, and a list has one value on each line.
func shellValue(field any) string {
	switch field := field.(type) {
	case *bool:
		if *field {
			return "1"
		}
	case **int:
		if *field != nil {
			return fmt.Sprint(**field)
		}
	case *int:
		return fmt.Sprint(*field)
	case *string:
		return *field
	case *time.Duration:
		return field.String()
	case *[]string:
		return strings.Join(*field, "\n")
	}
	return ""
}
