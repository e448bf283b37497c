package changes

import (
	"cmp"
	"slices"
	"strings"
)

// ownFolders hold MAM's state and reports. They are no part of a change, wherever in the tree the control root is.
var ownFolders = []string{".mam/", ".agents/reports/"}

// isOwn reports whether path lies in one of ownFolders.
func isOwn(path string) bool {
	return slices.ContainsFunc(ownFolders, func(folder string) bool {
		at := strings.Index(path, folder)
		return at == 0 || at > 0 && strings.Contains(path, "/"+folder)
	})
}

// excludeFlags tell `git ls-files` which untracked files are no part of a snapshot.
func excludeFlags(patterns []string) []string {
	flags := []string{"--exclude-standard"}
	for _, pattern := range patterns {
		flags = append(flags, "--exclude="+pattern)
	}
	for _, folder := range ownFolders {
		flags = append(flags, "--exclude=**/"+folder)
	}
	return flags
}

// isAnchored reports whether a .gitignore pattern is a path from the top, and not a name at any depth.
func isAnchored(pattern string) bool {
	return strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && !strings.HasPrefix(pattern, "**/")
}

// patternsFromTop rewrites patterns that a user gave in the folder that prefix leads to.
// A path may count from that folder or from the top, unless it begins with "./".
func patternsFromTop(prefix string, patterns []string) []string {
	var rewritten []string
	for _, pattern := range patterns {
		if rest, relative := strings.CutPrefix(pattern, "./"); relative {
			rewritten = append(rewritten, "/"+prefix+rest)
			continue
		}
		rewritten = append(rewritten, pattern)
		if prefix != "" && isAnchored(pattern) {
			rewritten = append(rewritten, prefix+strings.TrimPrefix(pattern, "/"))
		}
	}
	return rewritten
}

// patternsBelow rewrites patterns for the nested repository in folder.
func patternsBelow(folder string, patterns []string) []string {
	var below []string
	for _, pattern := range patterns {
		if !isAnchored(pattern) {
			below = append(below, pattern)
		} else if rest, inside := strings.CutPrefix(strings.TrimPrefix(pattern, "/"), folder+"/"); inside {
			below = append(below, "/"+cmp.Or(rest, "*"))
		}
	}
	return below
}
