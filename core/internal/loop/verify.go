package loop

// Verification is how a run stands with its verify command.
type Verification struct {
	// Verifying is set while the command runs on Record.Tree.
	Verifying bool `json:"verifying,omitempty"`
	// VerifyPasses counts the passes in a row after which the tree was no longer the one that had passed.
	VerifyPasses   int `json:"verify_passes,omitempty"`
	VerifyFailures int `json:"verify_failures"`
	// VerifyNotStarted is set if the command could not even be started the last time.
	VerifyNotStarted bool   `json:"verify_not_started,omitempty"`
	VerifyOutput     string `json:"verify_output,omitempty"`
	// FinalFailed is set if the last failure, which the creator is to repair, is one of the final verify command.
	FinalFailed bool `json:"final_failed,omitempty"`
}

// verify chooses the tree that the reviewers will judge, once the verify command has passed on that very tree.
func (s *State) verify() {
	if s.Verifying {
		return
	}
	if !s.RoundOpen && s.Iteration >= s.Options.MaxLoop {
		s.endOutOfRounds()
		return
	}
	if s.ConflictsUntold {
		s.moveTo(StepImplement)
		return
	}
	since := ""
	if s.VerifyPasses > 0 {
		since = s.Tree
	}
	seen, looked := s.look(since)
	switch {
	case !looked:
	case seen.Tree == seen.Base && s.Options.Mode == ReviewOnly:
		s.end(Stalled, "the change is gone from the tree, and an empty diff is never approved")
	case seen.Tree == seen.Base && s.Steps.Remain():
		s.skipStep()
	case seen.Tree == seen.Base:
		s.moveTo(StepImplement)
		s.end(Stalled, "the diff is empty, and an empty diff is never approved; "+
			"the creator's report says why it changed nothing")
	case s.Options.Verify == "" || seen.Tree == s.VerifiedTree:
		s.BaseTree, s.Tree, s.Changes, s.VerifyPasses = seen.Base, seen.Tree, seen.Summary, 0
		s.openRound()
	case s.VerifyPasses == 2:
		// A formatter changes the tree once. A command that changes it twice writes output files, so the tree will
		// never settle.
		s.endTreeChanged("the verify command keeps changing the tree", seen)
	default:
		// The earlier pass is forgotten, because its log is about to be replaced.
		s.BaseTree, s.Tree, s.Changes, s.VerifiedTree, s.Verifying = seen.Base, seen.Tree, seen.Summary, "", true
	}
}

func (e Verified) apply(s *State) {
	if s.Step == StepVerifyFinal {
		s.takeFinalResult(e)
		return
	}
	if e.Passed {
		s.VerifiedTree, s.Verification = s.Tree, Verification{VerifyPasses: s.VerifyPasses + 1}
		return
	}
	triedRepair := s.VerifyNotStarted
	s.Verification = Verification{
		VerifyFailures: s.VerifyFailures + 1, VerifyNotStarted: e.NotStarted, VerifyOutput: e.Output,
	}
	// The creator gets one try, since the missing program may be a script that the task was to add. The run stays at
	// this step, so that a resume tries the command again.
	if e.NotStarted && (triedRepair || s.VerifyFailures >= s.Options.MaxLoop) {
		s.VerifyFailures--
		s.endNotStarted("the verify command", e)
		return
	}
	s.moveTo(StepRepair)
}

func (s *State) endNotStarted(command string, e Verified) {
	s.end(Failed, "%s could not be started: %s; install what it needs, or correct the command", command, e.Cause)
}
