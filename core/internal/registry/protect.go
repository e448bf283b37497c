package registry

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/xrash/smetrics"
)

// ProtectionKey is the registry's key for the list of protected conversations.
const ProtectionKey = "orchestrator_uuids"

// IsProtected reports whether a conversation must never be adopted or purged.
func (r *Registry) IsProtected(id string) bool { return listed(r.Protected, id) }

// Protect adds a conversation to the protected ones.
func (r *Registry) Protect(id string) {
	if !r.IsProtected(id) {
		r.Protected = append(r.Protected, id)
	}
}

// Unprotect removes an entry from the protected conversations, and reports whether it was there.
func (r *Registry) Unprotect(id string) bool {
	was := r.IsProtected(id)
	r.Protected = slices.DeleteFunc(r.Protected, func(entry string) bool { return sameID(entry, id) })
	return was
}

func listed(ids []string, id string) bool {
	return id != "" && slices.ContainsFunc(ids, func(other string) bool { return sameID(other, id) })
}

// sameID forgives the ways in which people copy an ID, since a miss could cost a conversation.
func sameID(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

// NearlyProtects returns an entry that is not id but was probably meant to be: a part of it, it with additions, or it
// with a slip. Short IDs are passed over, because some CLIs number theirs, and those are all alike.
func (r *Registry) NearlyProtects(id string) (entry string, found bool) {
	const shortestID, shortestPart, mostSlips = 20, 8, 2
	wanted := squash(id)
	if len(wanted) < shortestID {
		return "", false
	}
	for _, entry := range r.Protected {
		given := squash(entry)
		if strings.Contains(given, wanted) || len(given) >= shortestPart && strings.Contains(wanted, given) ||
			smetrics.WagnerFischer(given, wanted, 1, 1, 1) <= mostSlips {
			return entry, true
		}
	}
	return "", false
}

// MisplacedProtection returns a key that looks like ProtectionKey but is misspelt, or is indented into a row.
func (r *Registry) MisplacedProtection() (key string, found bool) {
	places := []Unknown{r.Unknown}
	for _, row := range r.Sessions {
		places = append(places, row.Unknown, row.Pane.Unknown, row.Settings.Unknown)
	}
	for _, unknown := range places {
		keys := slices.Sorted(maps.Keys(unknown))
		if i := slices.IndexFunc(keys, looksLikeProtection); i >= 0 {
			return keys[i], true
		}
	}
	return "", false
}

func looksLikeProtection(key string) bool {
	const mostTypos = 4
	key = squash(key)
	return strings.HasPrefix(key, "orchestr") || strings.HasPrefix(key, "protect") ||
		smetrics.WagnerFischer(key, squash(ProtectionKey), 1, 1, 1) <= mostTypos
}

// squash keeps only letters and digits, in lower case.
func squash(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}
