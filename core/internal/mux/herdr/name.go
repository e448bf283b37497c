package herdr

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

const (
	// reporter is MAM's name among the sources of what herdr knows about a pane.
	reporter = "mam"
	// openedAs is the metadata token that keeps a pane's first ID.
	openedAs     = "mam_pane"
	maxAgentName = 32
)

// showName lists the pane among herdr's agents. The pane works without any of this, so a refusal is no error.
func (s server) showName(ctx context.Context, pane mux.Pane, spec mux.Spec) {
	// Only a pane with an agent can be named, and herdr is slow to detect one, or never does. So MAM claims that
	// there is one, and withdraws the claim afterwards: while it stands, herdr does not read the agent's state.
	_, _ = s.call(ctx, "pane.report_agent",
		params{"pane_id": pane.ID, "source": reporter, "agent": agentKind(spec), "state": "unknown"})
	_, err := s.call(ctx, "agent.rename", params{"target": pane.ID, "name": agentName(spec.Name, "")})
	if refused(err, "agent_name_taken") {
		_, _ = s.call(ctx, "agent.rename", params{"target": pane.ID, "name": agentName(spec.Name, pane.Mark)})
	}
	_, _ = s.call(context.WithoutCancel(ctx), "pane.clear_agent_authority",
		params{"pane_id": pane.ID, "source": reporter})
	// The sidebar prefers this name, which may be in any script and outlasts a change of conversation.
	_, _ = s.call(ctx, "pane.report_metadata", params{
		"pane_id": pane.ID, "source": reporter, "display_agent": paneLabel(spec.Name),
		"tokens": params{openedAs: pane.ID},
	})
}

// paneLabel is the name as herdr stores it, also across a restart.
func paneLabel(name string) string { return strings.TrimSpace(text.Printable(name)) }

// agentName fits name to [a-z][a-z0-9_-]{0,31}. A name that has to change keeps its end, where the role and
// the kind are, and gains a checksum that tells it from others like it. salt makes one more such name.
func agentName(name, salt string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isPlain(r) })
	plain := strings.Join(words, "-")
	fromLetter := func(s string) string { return strings.TrimLeft(s, "0123456789_-") }
	if name != "" && name == fromLetter(plain) && len(name) <= maxAgentName && salt == "" {
		return name
	}
	sum := fmt.Sprintf("-%04x", crc32.ChecksumIEEE([]byte(name+salt))&0xffff)
	if plain = fromLetter(plain[max(0, len(plain)+len(sum)-maxAgentName):]); plain == "" {
		plain = "agent"
	}
	return plain + sum
}

func isPlain(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '_' || r == '-'
}
