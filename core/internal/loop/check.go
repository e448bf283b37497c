package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
)

// check is phase 0: it fills in the agents that were not named, and refuses a run that could not work.
func (r *Runner) check(ctx context.Context, options *Options) error {
	err := r.cast(options)
	if err == nil {
		err = r.checkAgents(options)
	}
	if err == nil {
		r.briefs, err = loadBriefs(r.Paths.BriefOverrides)
	}
	if err == nil {
		r.changes, err = r.OpenChanges(ctx, options.Dir, options.Exclude)
	}
	if err != nil {
		return fault.Refused.Errorf("%w", err)
	}
	return nil
}

func (r *Runner) cast(options *Options) (err error) {
	if options.Mode != ReviewOnly && options.Creator == "" {
		if options.Creator, err = r.only("creator"); err != nil {
			return err
		}
	}
	if options.Mode != PlanOnly && len(options.Reviewers) == 0 {
		options.Reviewers = slices.DeleteFunc(r.Enrolled("reviewer"), func(name string) bool { return name == options.Creator || name == options.Planner })
		if len(options.Reviewers) == 0 {
			return noneRunning("reviewer")
		}
	}
	if options.Mode != ReviewOnly && options.Planner == "" {
		planner, err := r.only("planner")
		if options.Plan && err != nil {
			return err
		}
		if options.Plan || planner != options.Creator && !slices.Contains(options.Reviewers, planner) {
			options.Planner = planner
		}
	}
	return nil
}

// Enrolled lists the running agents of a role. One whose process has died is among them: it must be missed, not skipped.
func (r *Runner) Enrolled(role string) []string {
	var names []string
	for _, member := range r.Team {
		if member.Enrolled && member.Role == role {
			names = append(names, member.Name)
		}
	}
	return names
}

func (r *Runner) only(role string) (string, error) {
	switch names := r.Enrolled(role); len(names) {
	case 0:
		return "", noneRunning(role)
	case 1:
		return names[0], nil
	default:
		return "", fmt.Errorf("several %ss are running (%s); name one with --%[1]s", role, strings.Join(names, ", "))
	}
}

func noneRunning(role string) error {
	return fmt.Errorf("no %s is running; start the team with `mam up`, or add one with `mam create --agent KIND --role %[1]s`", role)
}

func (r *Runner) checkAgents(options *Options) error {
	var problems []error
	names := Record{Options: *options}.Agents()
	for i, name := range names {
		at := slices.IndexFunc(r.Team, func(member Member) bool { return member.Name == name })
		switch {
		case slices.Contains(names[:i], name):
			problems = append(problems, fmt.Errorf("%s is named twice; creator, planner and reviewers must be distinct agents", name))
		case at < 0:
			problems = append(problems, fmt.Errorf("no agent is named %q; `mam status` lists the team", name))
		case r.Team[at].Unfit != nil:
			problems = append(problems, r.Team[at].Unfit)
		case name != options.Creator:
		case options.Dir == "":
			options.Dir = r.Team[at].Dir
		case options.Dir != r.Team[at].Dir:
			problems = append(problems, fmt.Errorf("%s works in %s, and this run in %s; start a new run", name, r.Team[at].Dir, options.Dir))
		}
	}
	return errors.Join(problems...)
}
