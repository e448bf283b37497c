package changes

import (
	"context"
	"errors"
	"fmt"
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

// locating are the variables that send git to one repository from whatever folder, as they do inside a hook.
var locating = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
}

// LeaveCallersRepository keeps those variables from all that this process starts. With them, a test suite that
// makes a scratch repository would write to the user's.
func LeaveCallersRepository() {
	for _, name := range locating {
		_ = os.Unsetenv(name)
	}
}

// distorting are the variables that change git's output.
var distorting = []string{
	"GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_ATTR_SOURCE",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

func gitIn(dir string) git {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(locating, name) || slices.Contains(distorting, name)
	})
	return git{dir: dir, env: append(env, "LC_ALL=C", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0")}
}

func (g git) withEnv(variables ...string) git {
	g.env = slices.Concat(g.env, variables)
	return g
}

// withObjects makes git write objects to own, and read them from the borrowed stores too.
func (g git) withObjects(own string, borrowed ...string) git {
	quoted := make([]string, len(borrowed))
	for i, store := range borrowed { // a path may contain the list's separator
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

// feed runs git with records on its input, each ended by end. With no records it runs nothing.
func (g git) feed(ctx context.Context, records []string, end string, args ...string) error {
	if len(records) == 0 {
		return nil
	}
	command := g.command(args...)
	command.Stdin = strings.NewReader(strings.Join(records, end) + end)
	_, err := command.Output(ctx)
	return err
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

// records splits the output of a command run with -z.
func records(out string) []string {
	all := strings.Split(out, "\x00")
	return all[:len(all)-1]
}

// checkout is where git keeps the parts of one working tree.
type checkout struct {
	top, index, objects, hashName string
	// prefix leads from top to the folder that was asked about. It is empty, or ends in a slash.
	prefix string
}

func locate(ctx context.Context, dir string) (checkout, error) {
	out, err := gitIn(dir).run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel",
		"--git-path", "index", "--git-path", "objects", "--show-object-format", "--show-prefix")
	if _, refused := errors.AsType[*exec.ExitError](err); refused && strings.Contains(err.Error(), "not a git repository (or any") {
		return checkout{}, fmt.Errorf("%s is not a git repository; run `git init` there", dir)
	} else if err != nil {
		return checkout{}, fmt.Errorf("cannot use %s as a git working tree: %w", dir, err)
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 5 {
		return checkout{}, fmt.Errorf("cannot locate the repository of %q; it takes git 2.31 or later, and a path without line breaks", dir)
	}
	return checkout{top: lines[0], index: lines[1], objects: lines[2], hashName: lines[3], prefix: lines[4]}, nil
}
