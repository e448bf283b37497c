package loop

func (s *State) plan() {
	if answer, answered := s.ask(s.Options.Planner); answered {
		s.takePlan(answer.Text)
	}
}

func (s *State) critique() {
	if answer, answered := s.ask(s.Options.Creator); answered {
		s.CritiqueJob = answer.Job
		s.moveTo(StepRefine)
	}
}

func (s *State) refine() {
	if answer, answered := s.ask(s.Options.Planner); answered {
		s.PlanTalks++
		s.takePlan(answer.Text)
	}
}

func (s *State) takePlan(plan string) {
	s.CurrentPlan = plan
	switch {
	case s.PlanTalks < s.Options.PlanTalk:
		s.moveTo(StepCritique)
	case s.Options.Mode == PlanOnly:
		s.end(Planned, "%s has made a plan", s.Options.Planner)
	case s.Options.ApprovePlan:
		s.moveTo(StepApprovePlan)
	default:
		s.moveTo(StepImplement)
	}
}

// replan answers a reviewer who thinks that the approach is wrong.
func (s *State) replan() {
	if answer, answered := s.ask(s.Options.Planner); answered {
		s.CurrentPlan = answer.Text
		s.moveTo(StepFix)
	}
}

// PlanEdited is the plan as the user has left it while it awaits approval.
type PlanEdited struct{ Plan string }

// Confirmed is a person's yes to the plan, as they have left it.
type Confirmed struct{ Plan string }

func (e PlanEdited) apply(s *State) {
	if e.Plan != s.CurrentPlan {
		s.CurrentPlan = e.Plan
		s.remark("The user has edited the plan, and that version counts.")
	}
}

func (e Confirmed) apply(s *State) {
	PlanEdited(e).apply(s)
	s.moveTo(StepImplement)
}
