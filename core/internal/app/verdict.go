package app

import (
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop/tags"
)

// Verdict is a review as the loop reads it.
type Verdict struct {
	Verdict    string `json:"verdict"`
	WellFormed bool   `json:"well_formed"`
	// Reason is empty for a pass.
	Reason string `json:"reason,omitempty"`
}

// ReadVerdict judges the review in a file. One that cannot be read is NOT PASS.
func ReadVerdict(path string) Verdict {
	report, err := text.ReadFile(path, 16*text.MiB)
	if err != nil {
		return Verdict{"NOT PASS", false, err.Error()}
	}
	switch pass, problem := tags.Parse(report).Verdict(); {
	case pass:
		return Verdict{"PASS", true, ""}
	case problem == "":
		return Verdict{"NOT PASS", true, "the reviewer rejects the change"}
	default:
		return Verdict{"NOT PASS", false, problem}
	}
}
