package delegation

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/base/text"
)

// limitsSection starts no line with a need, so that an echo of the brief asks for nothing.
const limitsSection = `## Your limits

%s
These are fixed: do what you can, and never get round a refusal. If one held you back, say so, and before any closing
tag add a line such as [NEEDS: network], [NEEDS: writable FOLDER] or [NEEDS: allow COMMAND].`

// withLimits adds to a request what the agent may not do.
func withLimits(request string, in agent.Instance) (string, error) {
	limits, err := os.ReadFile(sandbox.LimitsFile(in))
	if errors.Is(err, fs.ErrNotExist) {
		return request, nil
	}
	return strings.TrimRight(request, "\n") + "\n\n" + fmt.Sprintf(limitsSection, limits), err
}

var needLine = text.Pattern("(?im)^[ \t*_-]*`?\\[NEEDS: *(network|writable|allow)\\b *(.*?)\\][`*_.\r ]*$")

// maxNeeds keeps one report from flooding a run's summary.
const maxNeeds = 5

// Needs tells the user of each setting that an agent's report asks for. It grants nothing.
func Needs(name, report string) (advice []string) {
	for _, need := range needLine().FindAllStringSubmatch(report, maxNeeds) {
		key, value := strings.ToLower(need[1]), text.Line(need[2], 200)
		setting := fmt.Sprintf("%s: [%q]", key, value)
		if key == "network" {
			setting = "network: true"
		} else if value == "" {
			continue
		}
		advice = append(advice, fmt.Sprintf("%s says that a limit held it back. To lift that, give it `%s` in "+
			".mam.yaml and run `mam down && mam up`, or create it with --%s", name, setting, key))
	}
	return advice
}
