package agent

import "slices"

// Visits lists each conversation once, in the order of Kind.Visited.
type Visits []Visit

// Enter makes a conversation the current one. Whether the process began it is settled by the first visit.
func (v Visits) Enter(visit Visit) Visits {
	if at := slices.IndexFunc(v, func(earlier Visit) bool { return earlier.ID == visit.ID }); at >= 0 {
		visit = v[at]
		v = slices.Delete(v, at, at+1)
	}
	return append(v, visit)
}
