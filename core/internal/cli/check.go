package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/report"
	"multi-agent-mux/core/internal/workspace"
)

const listedFiles = 50

// checkJSON is the answer of `mam report --check`.
type checkJSON struct {
	Run     string       `json:"run"`
	Outcome loop.Outcome `json:"outcome"`
	Dir     string       `json:"dir"`
	Holds   bool         `json:"holds"`
	Files   []string     `json:"files"`
}

func (s Streams) checkRun(c *cli.Context, root workspace.Root, run report.Run) error {
	result := checkJSON{Run: run.Run, Outcome: run.Outcome, Dir: run.WorkingTree(root.Dir), Files: []string{}}
	err := compareWithApproved(c.Context, root, run, &result)
	result.Holds = err == nil
	if c.Bool("json") {
		return errors.Join(err, s.printJSON(result))
	}
	if result.Holds {
		s.printf("%s is exactly tree %s, which run %s approved", result.Dir, run.Tree, result.Run)
	}
	return err
}

func compareWithApproved(ctx context.Context, root workspace.Root, run report.Run, result *checkJSON) error {
	if run.Outcome != loop.Approved {
		return fmt.Errorf("run %s approved nothing (%s); `mam review` judges the tree as it is now", result.Run, run.Outcome.Words())
	}
	if result.Dir == "" {
		return fmt.Errorf("run %s does not say which working tree it approved; `mam review` judges this one", result.Run)
	}
	if here := reviewedDir(root); here != root.Dir && here != result.Dir {
		return fmt.Errorf("run %s approved %s, and not this worktree; name another run, or have `mam review` judge it", result.Run, result.Dir)
	}
	repo, err := openChanges(ctx, root, result.Dir, run.Options.Exclude)
	if err != nil {
		return err
	}
	now, err := repo.Snapshot(ctx)
	if err != nil || now == run.Tree {
		return err
	}
	differs := fmt.Sprintf("%s is not the tree that run %s approved; `mam review` judges it as it is now.", result.Dir, result.Run)
	files, err := repo.Files(ctx, run.Tree, now)
	if err != nil {
		return fmt.Errorf("%s The approved snapshot cannot be read, so the files that differ cannot be named", differs)
	}
	result.Files = files
	lines := []string{differs + " These files differ:"}
	for _, file := range files[:min(len(files), listedFiles)] {
		lines = append(lines, text.Line(text.Escaped(file), 500))
	}
	if len(files) > listedFiles {
		lines = append(lines, fmt.Sprintf("and %d more, which --json lists", len(files)-listedFiles))
	}
	return errors.New(strings.Join(lines, "\n  "))
}
