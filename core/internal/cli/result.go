package cli

import (
	"errors"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

const resultVersion = 1

// runResult is .mam/loop-result.json: how the last run ended, for `mam loop wait`.
type runResult struct {
	Version int `json:"version"`
	runJSON
	Exit      int    `json:"exit"`
	Cause     string `json:"cause"`
	Resumable bool   `json:"resumable"`
	// Side marks a review or a discussion, whose success says nothing about a loop.
	Side bool `json:"side,omitempty"`
	// Tree, Dir and Exclude let a later wait check that an approval still holds.
	Tree    string   `json:"tree"`
	Dir     string   `json:"dir"`
	Exclude []string `json:"exclude"`
}

func resultOf(root workspace.Root, record loop.Record, err error) runResult {
	result := runResult{
		Version: resultVersion, runJSON: runJSON{record.Run, record.Outcome, record.Iteration, filepath.Join(root.Reports(), record.Run)},
		Exit: exitCode(err), Cause: record.Cause, Resumable: err != nil && record.Options.Mode == loop.Full,
		Side: record.Options.Mode == loop.ReviewOnly || record.Options.Mode == loop.PlanOnly,
		Tree: record.Tree, Dir: record.Options.Dir, Exclude: record.Options.Exclude,
	}
	if err != nil {
		result.Cause = err.Error()
	}
	if result.Outcome == "" {
		result.Outcome = loop.Failed
	}
	return result
}

func (s Streams) printResult(c *cli.Context, result runResult) (err error) {
	switch {
	case c.Bool("json"):
		err = s.printJSON(result.runJSON)
	case result.Outcome == loop.Approved:
		s.printf("approved in round %d: %s\nReports: %s", result.Rounds, result.Cause, result.Reports)
	case result.Outcome != loop.Planned:
		s.printf("not approved (%s)\nReports: %s", result.Outcome, result.Reports)
	}
	if result.Exit == 0 {
		return err
	}
	s.notef("mam: %s", result.Cause)
	if result.Resumable && result.Outcome == loop.Rejected {
		s.notef("The edits are still in the tree. `mam loop --resume --max-loop N` allows more rounds.")
	} else if result.Resumable {
		s.notef("`mam loop --resume` goes on from here.")
	}
	return errors.Join(err, exitStatus(result.Exit))
}
