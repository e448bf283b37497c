package delegation

import "multi-agent-mux/core/internal/base/text"

// unknownModel matches the ways in which CLIs and vendors say that there is no such model.
var unknownModel = text.Pattern(`(?i)model_?not_?found|(unknown|invalid|no such) model|` +
	`issue with the selected model|\bmodels?\b.{0,80}\b(not found|does not exist|is not supported)`)

// Passing reports whether the job ended with an error that may be over when it is sent again, such as an overload,
// a broken stream or a full context. An error that MAM does not know counts as passing: a few needless tries cost
// less than a run that ends in the night.
func (j Job) Passing() bool {
	return j.Reason == ReasonAgentError && !unknownModel().MatchString(j.Detail)
}
