package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
)

// roster is the agents from which a run's roles are filled.
type roster struct {
	team *session.Team
	rows *registry.Registry
	// models is set if the rows are only the models for a run's own agents, and need not be running.
	models bool
	// file may have taken permissions away from an agent since it started.
	file teamfile.File
}

func (a *App) loadRoster() (roster, error) {
	rows, err := registry.Load(a.Root)
	// Only a trusted file counts here, so that a run can be resumed after its creator has edited the file.
	file, _ := teamfile.Trusted(a.Root)
	return roster{team: a.Team, rows: rows, file: file}, err
}

// running lists the agents of a role. Dead agents are included, so that the run is refused instead of approved by
// fewer reviewers.
func (r roster) running(role registry.Role) (names []string) {
	for _, row := range r.rows.Running() {
		if row.Role == role && row.Owner == "" {
			names = append(names, row.Name)
		}
	}
	return names
}

// assignRoles fills in the agents that the user has not named, and the working tree.
func (r roster) assignRoles(options *loop.Options, request RunRequest, inFile []string) (err error) {
	if options.Mode != loop.ReviewOnly && options.Creator == "" {
		if options.Creator, err = r.defaultCreator(); err != nil {
			return err
		}
	}
	if creator := r.rows.Find(options.Creator); creator != nil {
		options.Dir = creator.Pane.Cwd
	}
	if options.Mode != loop.PlanOnly {
		if options.Reviewers, err = r.reviewersFor(*options, request, inFile); err != nil {
			return err
		}
	}
	if options.Mode == loop.ReviewOnly || options.Planner != "" {
		return nil
	}
	// With no plan to make, a planner only arbitrates, so a run can do without one.
	planner, err := r.only(registry.Planner)
	if options.Plan && request.Plan == "" {
		options.Planner = planner
		return err
	}
	if planner != options.Creator && !slices.Contains(options.Reviewers, planner) {
		options.Planner = planner
	}
	return nil
}

// defaultCreator is the only creator who works in the caller's tree, or else the team's only creator. A caller in a
// linked worktree outside the control root means that tree, so there no other creator will do.
func (r roster) defaultCreator() (string, error) {
	tree := r.team.Root.CallersTree()
	names := slices.DeleteFunc(r.running(registry.Creator), func(name string) bool {
		row := r.rows.Find(name)
		if r.models { // All of these rows have the run's own folder.
			return row.Settings.Worktree != ""
		}
		return !row.WorksIn(tree)
	})
	if len(names) != 1 && (r.models || strings.HasPrefix(tree+"/", r.team.Root.Dir+"/")) {
		return r.only(registry.Creator)
	}
	if len(names) != 1 {
		return "", fmt.Errorf("%d creators work in this worktree, %s; name one with --creator, "+
			"or add one with `mam create --agent KIND --role creator --workspace .`", len(names), tree)
	}
	return names[0], nil
}

// chooseReviewers takes every reviewer of the team file by default, so that one who is not running is missed.
func (r roster) chooseReviewers(options loop.Options, request RunRequest, inFile []string) []string {
	switch {
	case request.AllReviewers:
		return r.withRunningReviewers(request.Reviewers, options)
	case len(request.Reviewers) > 0:
		return request.Reviewers
	}
	return r.withRunningReviewers(slices.DeleteFunc(slices.Clone(inFile), hasOtherRole(options)), options)
}

func (r roster) withRunningReviewers(named []string, options loop.Options) []string {
	more := slices.DeleteFunc(r.running(registry.Reviewer), func(name string) bool {
		return slices.Contains(named, name) || hasOtherRole(options)(name)
	})
	return slices.Concat(named, more)
}

func hasOtherRole(options loop.Options) func(string) bool {
	return func(name string) bool { return name == options.Creator || name == options.Planner }
}

// stoppedReviewers lists the reviewers of the registry and of the team file who are not running, and so have no say.
func (r roster) stoppedReviewers(options loop.Options, inFile []string) []string {
	names := slices.Clone(inFile)
	for _, row := range r.rows.Sessions {
		isStopped := row.Role == registry.Reviewer && row.Status == registry.Stopped && row.Owner == ""
		if isStopped && !slices.Contains(names, row.Name) {
			names = append(names, row.Name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		row := r.rows.Find(name)
		return options.Mode == loop.PlanOnly || row != nil && row.Status == registry.Running
	})
}

func (r roster) only(role registry.Role) (string, error) {
	switch names := r.running(role); len(names) {
	case 0:
		return "", noneRunning(role)
	case 1:
		return names[0], nil
	default:
		return "", fmt.Errorf("several %ss are running (%s); name one with --%[1]s", role, strings.Join(names, ", "))
	}
}

func noneRunning(role registry.Role) error {
	return fmt.Errorf("no %s is running; start the team with `mam up`, "+
		"or add one with `mam create --agent KIND --role %[1]s`", role)
}

// checkAgents refuses a run with an agent that cannot take a job, and names every such agent.
func (r roster) checkAgents(options loop.Options) error {
	var problems []error
	names := loop.Record{Options: options}.Agents()
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			problems = append(problems,
				fmt.Errorf("%s is named twice; creator, planner and reviewers must be distinct agents", name))
		} else {
			problems = append(problems, r.checkAgent(name, options))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return fault.Refused.Errorf("%w", err)
	}
	return nil
}

func (r roster) checkAgent(name string, options loop.Options) error {
	row := r.rows.Find(name)
	if row == nil {
		return fmt.Errorf("no agent is named %q; `mam status` lists the team", name)
	}
	if err := refuseNarrowed(r.team.Root, r.file, *row); err != nil || r.models {
		return err
	}
	agent, err := r.team.Bind(*row)
	switch {
	case err != nil:
		return err
	case agent.CheckFit() != nil:
		return agent.CheckFit()
	case name == options.Creator && row.Pane.Cwd != options.Dir:
		return fmt.Errorf("%s works in %s, and this run in %s; start a new run", name, row.Pane.Cwd, options.Dir)
	}
	return nil
}
