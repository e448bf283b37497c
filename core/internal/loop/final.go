package loop

// FinalVerification is how a run stands with its final verify command. It is apart from Verification, because a pass
// of the first command between two failures of the final one must not start the count anew.
type FinalVerification struct {
	FinalFailures int `json:"final_failures,omitempty"`
	// FinalNotStarted is set if the command could not even be started the last time.
	FinalNotStarted bool `json:"final_not_started,omitempty"`
}

// verifyFinal waits for the final verify command to pass on the reviewed tree, and then for a look that shows whether
// the tree is still that one.
func (s *State) verifyFinal() {
	if s.FinalTree != s.Tree {
		return
	}
	switch seen, looked := s.look(s.Tree); {
	case !looked:
	case seen.Tree != s.Tree:
		s.FinalTree = "" // What the command tested may have been its own edits.
		s.voidReview(seen, "the final verify command")
	default:
		s.moveTo(StepDecide)
	}
}

func (s *State) takeFinalResult(e Verified) {
	if e.Passed {
		s.FinalTree, s.FinalVerification = s.Tree, FinalVerification{}
		return
	}
	if e.NotStarted && (s.FinalNotStarted || s.FinalFailures+1 >= s.Options.MaxLoop) {
		s.endNotStarted("the final verify command", e)
		return
	}
	s.FinalVerification = FinalVerification{s.FinalFailures + 1, e.NotStarted}
	s.Verification = Verification{FinalFailed: true, VerifyOutput: e.Output}
	// The repair is reviewed in the same round. Otherwise a failure after the last round could never be mended.
	s.RoundOpen = true
	s.moveTo(StepRepair)
}

func (s *State) changeVerifyFinal() {
	s.remark("On resuming, the final verify command became: %s", s.Options.VerifyFinal)
	s.FinalTree, s.FinalNotStarted = "", false
	if s.Step == StepRepair && s.FinalFailed && len(s.Pending) == 0 {
		s.moveTo(StepVerify)
	}
}
