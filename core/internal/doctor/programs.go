package doctor

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/mux/backends"
	"multi-agent-mux/core/internal/workspace"
)

func programs(ctx context.Context, dir string, settings workspace.Settings) findings {
	var multiplexer, git, lsof findings
	chosen := ""
	if backend, err := backends.Choose(settings.Get("MAM_MUX")); err != nil {
		multiplexer.fail(err, "correct MAM_MUX")
	} else {
		chosen = backend.Name()
	}
	gitVersion, err := changes.Check(ctx, dir)
	git.fail(err, "make `git status` work there")
	lsofPath, err := exec.LookPath("lsof")
	if err != nil {
		lsof.add(Problem, "install lsof", "lsof is not on PATH, so no conversation can be purged or reset")
	}
	return slices.Concat(multiplexer.of("multiplexer", chosen), git.of("git", gitVersion), lsof.of("lsof", lsofPath), agentCLIs(ctx))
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
	for i, traits := range onPath {
		asked.Go(func() { each[i] = agentCLI(ctx, traits) })
	}
	asked.Wait()
	return slices.Concat(each...)
}

func agentCLI(ctx context.Context, traits agent.Traits) (f findings) {
	version, err := traits.InstalledVersion(ctx)
	switch {
	case err != nil:
		f.add(Problem, "install "+traits.Name+" again", "`%s --version` gives no version: %s", traits.Executable, text.Line(err.Error(), 200))
	case traits.TestedVersion == "":
		f.add(Warning, "watch its first jobs with `mam attach`", "%s, and MAM is tested with no version of it", version)
	case version != traits.TestedVersion:
		f.add(Warning, "if its jobs hang or its start is not noticed, install "+traits.Name+" "+traits.TestedVersion,
			"%s, and MAM is tested with %s", version, traits.TestedVersion)
	}
	return f.of(traits.Name, version+", as tested")
}
