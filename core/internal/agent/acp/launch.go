package acp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/acp/host"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

// limits is what the template CLI.Settings is given.
type limits struct {
	Offline bool
	// NoSandbox says that the agent may run only the commands of Allow.
	NoSandbox bool
	Allow     []string
}

func limitsOf(launch agent.Launch) limits {
	limited := launch.Settings.Permissions != registry.Full
	return limits{
		Offline:   limited && !launch.Settings.Network.Open(),
		NoSandbox: limited && !launch.Sandboxed,
		Allow:     slices.Concat(launch.Settings.Allow, sandbox.ListedCommands(launch)),
	}
}

// launchCommand puts the host in the pane, and tells it how to start the CLI.
func (c CLI) launchCommand(ctx context.Context, launch agent.Launch) (agent.Command, error) {
	config := host.Config{
		Name: c.Name, Argv: c.argv(launch), Dir: launch.Pane.Cwd, Mode: c.Mode, Login: c.Login, Habits: c.Habits,
	}
	if launch.Resume {
		config.Resume = launch.ConversationID
	}
	if c.SkipsIgnoredFiles {
		config.JobsDir, config.CopiesDir = launch.JobsDir, copiesDir(launch)
	}
	if c.ModelFlag == "" {
		config.Model = launch.Settings.Model
	}
	if c.EffortFlag == "" && !c.NoEffort {
		config.Effort = launch.Settings.Effort
	}
	if err := c.confine(ctx, launch, &config); err != nil {
		return agent.Command{}, err
	}
	if err := c.writeSettings(launch); err != nil {
		return agent.Command{}, err
	}
	return agent.Command{
		Argv:     []string{launch.Mam, "acp", launch.StateDir},
		Env:      expand(launch, c.Env),
		Warnings: c.warnings(launch),
	}, config.Save(launch.StateDir)
}

// argv runs --command as a shell command line where the kind has no program of its own.
func (c CLI) argv(launch agent.Launch) []string {
	settings := launch.Settings
	if c.Executable == "" {
		return []string{"sh", "-c", strings.TrimSpace(settings.Command + " " + text.ShellCommand(settings.Args...))}
	}
	args := slices.Clone(c.Args)
	if settings.Trust {
		args = append(args, c.Trusted...)
	}
	if limitsOf(launch).Offline {
		args = append(args, c.Offline...)
	}
	// Where a flag is given twice, some CLIs refuse to start, so MAM's own gives way.
	args = slices.DeleteFunc(expand(launch, args), func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return launch.GivenFlag(flag) != ""
	})
	argv := []string{launch.Program(c.Executable)}
	if c.ModelFlag != "" {
		argv = append(argv, launch.DefaultFlag(settings.Model, c.ModelFlag, "-m")...)
	}
	if c.EffortFlag != "" {
		argv = append(argv, launch.DefaultFlag(settings.Effort, c.EffortFlag)...)
	}
	return slices.Concat(argv, args, settings.Args)
}

func settingsFile(launch agent.Launch, extension string) string {
	return filepath.Join(launch.StateDir, "settings", "mam"+extension)
}

func copiesDir(launch agent.Launch) string {
	return filepath.Join(os.TempDir(), "mam-job-copies."+launch.Row.Instance)
}

func expand(launch agent.Launch, words []string) (expanded []string) {
	places := strings.NewReplacer("$COPIES", copiesDir(launch), "$SETTINGS", settingsFile(launch, ""))
	for _, word := range words {
		expanded = append(expanded, places.Replace(word))
	}
	return expanded
}

func (c CLI) writeSettings(launch agent.Launch) error {
	if c.Settings == "" {
		return nil
	}
	parsed, err := template.ParseFS(templates, "settings/"+c.Settings)
	if err != nil {
		return err
	}
	var content strings.Builder
	if err := parsed.Execute(&content, limitsOf(launch)); err != nil {
		return err
	}
	path := settingsFile(launch, filepath.Ext(c.Settings))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return statefile.Write(path, []byte(content.String()))
}

// confine sets the rules by which the host answers requests. A CLI need not ask, so where there is a sandbox,
// the CLI itself runs in it too.
func (c CLI) confine(ctx context.Context, launch agent.Launch, config *host.Config) (err error) {
	config.Rules = host.Rules{
		Level: launch.Settings.Permissions, Sandboxed: launch.Sandboxed, Allow: limitsOf(launch).Allow,
	}
	if launch.Settings.Permissions == registry.Full {
		return nil
	}
	if config.Rules.Policy, err = sandbox.For(ctx, launch); err != nil || !launch.Sandboxed {
		return err
	}
	needs := sandbox.Needs{Own: pathsOf(launch.Instance, c.Folders), Logins: pathsOf(launch.Instance, c.Logins)}
	if c.SettingsIn != nil {
		needs.Replaced = map[string]string{c.SettingsIn.path(launch.Instance): filepath.Dir(settingsFile(launch, ""))}
	}
	config.Sandbox, err = config.Rules.Policy.Enclose(launch.Instance, needs)
	return err
}

// warnings name the limits that MAM cannot enforce on this launch.
func (c CLI) warnings(launch agent.Launch) []string {
	switch level := launch.Settings.Permissions; {
	case !limitsOf(launch).NoSandbox:
		return nil
	case len(c.Folders) == 0:
		return []string{fmt.Sprintf("MAM cannot enforce %s permissions or a closed network on an acp agent that does "+
			"not ask first; when it asks, it may run only the commands that you allow", level)}
	case c.Unasked != "":
		return []string{fmt.Sprintf("with no sandbox, MAM cannot enforce %s permissions on its %s", level, c.Unasked)}
	}
	return nil
}
