package changes

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/proc"
)

// git runs the program in one folder.
type git struct {
	dir      string
	env      []string
	settings []string
}

// locationVariables send git to one repository from whatever folder, as they do inside a hook.
var locationVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
}

// LeaveCallersRepository removes git's location variables from this process, and so from all that it starts. With
// them, a test suite that makes a scratch repository would write to the user's.
// It returns the index that is about to be committed if git called this process from a commit hook, and else nothing.
// That path may count from the top of the working tree.
func LeaveCallersRepository() (hookIndex string) {
	hookIndex = os.Getenv("GIT_INDEX_FILE")
	for _, name := range locationVariables {
		_ = os.Unsetenv(name)
	}
	return hookIndex
}

// outputVariables change what git prints or logs.
var outputVariables = []string{
	"GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_ATTR_SOURCE",
	"GIT_REFLOG_ACTION",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

func gitIn(dir string) git {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(locationVariables, name) || slices.Contains(outputVariables, name)
	})
	return git{dir: dir, env: append(env, "LC_ALL=C", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0")}
}

func (g git) withEnv(variables ...string) git {
	g.env = slices.Concat(g.env, variables)
	return g
}

// asMAM is git for a commit that no branch gets. It needs no identity of the user's.
func (g git) asMAM() git {
	return g.withEnv("GIT_AUTHOR_NAME=MAM", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=MAM", "GIT_COMMITTER_EMAIL=")
}

// withObjects makes git write objects to own, and read them from the borrowed stores too.
func (g git) withObjects(own string, borrowed ...string) git {
	quoted := make([]string, len(borrowed))
	for i, store := range borrowed { // The quotes let a path contain the list's separator.
		quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(store) + `"`
	}
	return g.withEnv("GIT_OBJECT_DIRECTORY="+own, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strings.Join(quoted, ":"))
}

func (g git) command(args ...string) proc.Command {
	argv := []string{"git"}
	for _, setting := range g.settings {
		argv = append(argv, "-c", setting)
	}
	return proc.Command{Argv: append(argv, args...), Dir: g.dir, Env: g.env}
}

// run returns the output without its last newline.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	out, err := g.command(args...).Output(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not on the PATH; install it")
	}
	return strings.TrimSuffix(out, "\n"), err
}

// feed runs git with items on its input, each followed by end. With no items it runs nothing.
func (g git) feed(ctx context.Context, items []string, end string, args ...string) (string, error) {
	if len(items) == 0 {
		return "", nil
	}
	command := g.command(args...)
	command.Stdin = strings.NewReader(strings.Join(items, end) + end)
	return command.Output(ctx)
}

// ask runs a command that exits 1 to say no.
func (g git) ask(ctx context.Context, args ...string) (answer string, yes bool, err error) {
	answer, err = g.run(ctx, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", false, nil
	}
	return answer, err == nil, err
}

// resolve returns the ID of the object that name names, or nothing.
func (g git) resolve(ctx context.Context, name string) (string, error) {
	id, _, err := g.ask(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name)
	return id, err
}

// splitAtNUL splits the output of a command run with -z.
func splitAtNUL(out string) []string {
	all := strings.Split(out, "\x00")
	return all[:len(all)-1]
}
