package loop

// implement has the creator work on the tree, which is then verified.
func (s *State) implement() {
	s.splitPlan()
	if answer, answered := s.ask(s.Options.Creator); answered {
		// A report on resolved conflicts does not describe the change.
		if s.AnswerJob = answer.Job; s.Step == StepImplement && (len(s.Conflicts) == 0 || s.CreatorSummary == "") {
			s.CreatorSummary = answer.Text
		}
		s.moveTo(StepVerify)
	}
}

// repair gives the creator a failure of either verify command.
func (s *State) repair() {
	command, failures := "the verify command", s.VerifyFailures
	if s.FinalFailed {
		command, failures = "the final verify command", s.FinalFailures
	}
	if failures >= s.Options.MaxLoop {
		s.end(Rejected, "%s has not passed (failures in a row: %d). Its output ends:\n%s",
			command, failures, s.VerifyOutput)
		return
	}
	s.implement()
}
