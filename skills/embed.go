// Package skills carries what is installed as .agents/skills/, so that a binary and its skills are one version.
package skills

import "embed"

// Files holds lib.sh and one folder per skill.
//
//go:embed lib.sh multi-agent-mux-*
var Files embed.FS
