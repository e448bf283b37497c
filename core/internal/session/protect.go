package session

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

// plausibleID is one word with a digit in it.
var plausibleID = text.Pattern(`^[\w.:-]*\d[\w.:-]*$`)

// Protect keeps conversations from every purge and reset.
func (t *Team) Protect(ctx context.Context, ids []string) error {
	return registry.Update(ctx, t.Root, func(rows *registry.Registry) error {
		// A row adopts no protected conversation. So each one catches up first, or a reset would not know that the
		// conversation is that agent's.
		for i, row := range rows.Sessions {
			if a, err := t.Bind(row); err == nil {
				rows.Sessions[i] = a.Followed(rows)
			}
		}
		for _, id := range ids {
			if row := rows.Find(id); row != nil {
				return fault.Usage.Errorf("%s is an agent's name, not a conversation ID; its conversation is %q",
					id, row.ConversationID)
			}
			if !isConversationID(id) {
				return fault.Usage.Errorf("%q is not a conversation ID; `mam status --json` shows the team's", id)
			}
			rows.Protect(strings.TrimSpace(id))
		}
		return nil
	})
}

// Unprotect undoes Protect.
func (t *Team) Unprotect(ctx context.Context, id string) error {
	return registry.Update(ctx, t.Root, func(rows *registry.Registry) error {
		if !rows.Unprotect(id) {
			return fmt.Errorf("%q is not protected; the protected conversations are %q", id, rows.Protected)
		}
		return nil
	})
}

// CallersConversations lists the conversation of the agent that runs this command, as far as its row or its CLI tells.
// There are several where one CLI has started another.
func (t *Team) CallersConversations() ([]string, error) {
	rows, err := registry.Load(t.Root)
	if err != nil {
		return nil, err
	}
	var ids []string
	if row, inTeam := Caller(rows); inTeam {
		if a, err := t.Bind(row); err == nil {
			ids = append(ids, a.Followed(nil).ConversationID)
		}
	}
	for _, kind := range kinds.All() {
		for _, name := range kind.NestingVariables {
			if strings.HasSuffix(name, "_SESSION_ID") || strings.HasSuffix(name, "_THREAD_ID") {
				ids = append(ids, os.Getenv(name))
			}
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return !isConversationID(id) }), nil
}

// isConversationID is stricter than some kinds are, which take almost any text that their CLI has given them.
func isConversationID(id string) bool {
	id = strings.TrimSpace(id)
	return plausibleID().MatchString(id) && slices.ContainsFunc(kinds.All(), func(kind agent.Kind) bool {
		return kind.ValidID(id) || kind.ValidID(strings.ToLower(id))
	})
}

// CheckProtection refuses a registry in which somebody has tried to protect a conversation and missed. Nothing may be
// purged until that is corrected, because it cannot be told which conversation was meant.
func (t *Team) CheckProtection(rows *registry.Registry) error {
	if key, found := rows.MisplacedProtection(); found {
		return fmt.Errorf("the key %q in %s protects nothing, only %s at the top level does; "+
			"delete it, and run `mam protect ID`", key, t.Root.Registry(), registry.ProtectionKey)
	}
	for _, entry := range rows.Protected {
		if strings.TrimSpace(entry) != "" && !isConversationID(entry) {
			return fmt.Errorf("%q under %s in %s is not a conversation ID; run `%s`, and then `mam protect ID`",
				entry, registry.ProtectionKey, t.Root.Registry(), text.ShellCommand("mam", "unprotect", entry))
		}
	}
	return nil
}
