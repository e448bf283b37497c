package loop

import "slices"

// Remarked is something that the person should know, and that changes nothing in the run's course.
type Remarked struct{ Text string }

func (e Remarked) apply(s *State) {
	if !slices.Contains(s.Remarks, e.Text) {
		s.remark("%s", e.Text)
	}
}
