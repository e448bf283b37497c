package changes

import (
	"context"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
)

// RefuseTrackedState refuses a control root in which git tracks MAM's program, or a state file that names commands.
// Such a file may have come with a clone or a pull, so the user has not chosen its commands.
func RefuseTrackedState(ctx context.Context, root string) error {
	// Outside a repository git fails, and then nothing is tracked.
	listed, _ := gitIn(root).command("-c", "core.fsmonitor=", "ls-files", "-z", "--",
		":(icase).mam/bin", ":(icase).mam/agent-sessions.yaml", ":(icase).mam/*checkpoint.json", ":(icase).mam/runs",
		":(icase).mam/agents", ":(icase).mam/reset-spec.json").Output(ctx)
	if first, _, found := strings.Cut(listed, "\x00"); found {
		return fault.Refused.Errorf("git tracks %s, so it may hold commands that are not yours; if you made it, "+
			"run `git rm -r --cached .mam`, and otherwise `git rm -r .mam`", first)
	}
	return nil
}
