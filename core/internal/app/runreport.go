package app

import (
	"context"
	"path/filepath"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/report"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// FindRun returns the run of that name or folder, and for no name the latest one.
func FindRun(root workspace.Root, name string) (runstore.Run, error) {
	run, err := runstore.In(root).Find(name)
	if run.Outcome == "" {
		run.Cause = "the run goes on, or was killed"
	}
	return run, err
}

// RunToReport is FindRun with the secrets masked. It reports whether the tree has changed since the run approved it,
// and with explain says so in the run's cause too.
func RunToReport(
	ctx context.Context, root workspace.Root, name string, explain bool,
) (run runstore.Run, changed bool, err error) {
	if run, err = FindRun(root, name); err != nil {
		return run, false, err
	}
	change := changeSinceApproval(ctx, root, run.Record)
	if change != "" && explain {
		run.Cause += "\n" + change
	}
	run.Record, err = runstore.Masked(run.Record)
	return run, change != "", err
}

// SavePage writes a run's HTML report into its folder, and returns the path.
func SavePage(run runstore.Run) (string, error) {
	page, err := report.HTML(run)
	if err != nil {
		return "", err
	}
	path := filepath.Join(run.Folder, runstore.PageFile)
	return path, statefile.Write(path, []byte(page))
}
