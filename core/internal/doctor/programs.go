package doctor

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/mux/backends"
	"multi-agent-mux/core/internal/workspace"
)

// oldGit matches a git before 2.31, which has no --path-format. The tmux backend refuses an old tmux itself.
var oldGit = text.Pattern(`^git version ([01]\.|2\.([12]?\d|30)\b)`)

func programs(ctx context.Context, dir string, settings workspace.Settings) findings {
	var multiplexer, git, lsof findings
	chosen := ""
	if backend, err := backends.Choose(settings.Get("MAM_MUX")); err != nil {
		multiplexer.fail(err, "correct MAM_MUX")
	} else {
		chosen = backend.Name()
	}
	gitVersion, err := changes.Check(ctx, dir)
	if reported, _ := (proc.Command{Argv: []string{"git", "--version"}}).Output(ctx); oldGit().MatchString(reported) {
		git.add(Problem, "install git 2.31 or later", "%s is too old", strings.TrimSpace(reported))
	} else {
		git.fail(err, "make `git status` work there")
	}
	lsofPath, err := exec.LookPath("lsof")
	if err != nil {
		lsof.add(Problem, "install lsof", "lsof is not on PATH, so no conversation can be purged or reset")
	}
	return slices.Concat(multiplexer.of("multiplexer", chosen), git.of("git", gitVersion), lsof.of("lsof", lsofPath),
		agentCLIs(ctx))
}

// agentCLIs asks them all at once, since some take seconds to start.
func agentCLIs(ctx context.Context) findings {
	onPath := kinds.OnPath()
	if len(onPath) == 0 {
		var none findings
		none.add(Warning, "install one of "+strings.Join(kinds.Executables(), ", "), "no agent CLI is on PATH")
		return none.of("agents", "")
	}
	each := make([]findings, len(onPath))
	var asked sync.WaitGroup
	for i, kind := range onPath {
		asked.Go(func() {
			defer debug.ExitOnPanic()
			each[i] = agentCLI(ctx, kind)
		})
	}
	asked.Wait()
	return slices.Concat(each...)
}

func agentCLI(ctx context.Context, kind agent.Kind) (f findings) {
	version, err := kind.InstalledVersion(ctx)
	switch {
	case err != nil:
		f.add(Problem, "install "+kind.Name+" again", "`%s --version` gives no version: %s", kind.Executable,
			text.Line(err.Error(), 200))
	case kind.TestedVersion == "":
		f.add(Warning, "watch its first jobs with `mam attach`", "%s, and MAM is tested with no version of it", version)
	case !kind.Tests(version):
		f.add(Warning, "if its jobs hang or its start is not noticed, install "+kind.Name+" "+kind.TestedVersion,
			"%s, and MAM is tested with %s", version, strings.Join(kind.Tested(), " and "))
	}
	return f.of(kind.Name, version+", as tested")
}
