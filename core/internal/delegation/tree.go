package delegation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

const maxDepth = 8

// inherited is the end that a job takes from its parent, if that has ended. Every way of ending a job asks
// here first, so the reason does not depend on which of the two is noticed first.
func (s *Service) inherited(ctx context.Context, job Job, access access) (*ending, error) {
	if job.Parent == "" {
		return nil, nil
	}
	if _, err := s.depth(job.Parent); err != nil {
		return nil, err
	}
	parent, err := s.current(ctx, job.Parent, access)
	if err != nil && !errors.Is(err, ErrNoJob) || parent.Open() {
		return nil, err
	}
	end := &ending{status: parent.Status, reason: parent.Reason, detail: "it ended with its parent " + job.Parent}
	if parent.Status != Errored && parent.Status != Cancelled {
		end.status, end.reason = Cancelled, ReasonParentDone
	}
	return end, nil
}

// depth counts a job and its ancestors. It also stops at a circle in damaged files.
func (s *Service) depth(id string) (int, error) {
	depth := 0
	for ; id != ""; depth++ {
		if depth == maxDepth {
			return depth, fmt.Errorf("job %s has too many ancestors; cancel it", id)
		}
		job, err := s.Load(id)
		if err != nil && !errors.Is(err, ErrNoJob) {
			return depth, err
		}
		id = job.Parent
	}
	return depth, nil
}

// assignParent finds a new job's parent: the one named, else the running job of the agent that submits it.
func (s *Service) assignParent(ctx context.Context, job *Job, rows *registry.Registry) error {
	if caller, inPane := session.Caller(rows); inPane {
		job.From = caller.Name
	}
	if job.From == "" && job.Parent == "" {
		return nil
	}
	open, err := s.OpenJobs(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(open, func(other Job) bool {
		return other.ID == job.Parent || job.Parent == "" && other.Session == job.From && other.Status == Running
	})
	if i >= 0 {
		job.Parent, job.From = open[i].ID, open[i].Session
	} else if job.Parent != "" {
		return fmt.Errorf("the parent %q is not an open job; `mam job list` shows the jobs", job.Parent)
	}
	if depth, err := s.depth(job.Parent); err != nil {
		return err
	} else if depth == maxDepth {
		return fault.Refused.Errorf("jobs nest at most %d deep; do this work in job %s itself", maxDepth, job.Parent)
	}
	if circle := waitsOn(open, []string{job.From, job.Session}); circle != nil {
		return fault.Refused.Errorf(
			"this job would close a circle of agents waiting on each other (%s); give it to another agent",
			strings.Join(circle, " -> "))
	}
	return nil
}

// waitsOn extends a chain of waiting agents until it returns to its start, and is nil if it never does.
func waitsOn(open []Job, chain []string) []string {
	last := chain[len(chain)-1]
	if last == chain[0] {
		return chain
	}
	for _, job := range open {
		if job.From == last && !slices.Contains(chain[1:], job.Session) {
			if circle := waitsOn(open, append(slices.Clone(chain), job.Session)); circle != nil {
				return circle
			}
		}
	}
	return nil
}

func (s *Service) endChildren(ctx context.Context, parent string) error {
	open, err := s.stillOpen()
	for _, job := range open {
		if job.Parent == parent {
			_, ended := s.EndIfFinished(ctx, job.ID)
			err = errors.Join(err, ended)
		}
	}
	return err
}
