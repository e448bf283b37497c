package app

import (
	"embed"
	"path/filepath"

	"multi-agent-mux/core/internal/workspace"
)

//go:embed completion.bash completion.zsh completion.fish
var completionScripts embed.FS

// CompletionScript is empty for a shell that has none.
func CompletionScript(shell string) string {
	script, _ := completionScripts.ReadFile("completion." + shell)
	return string(script)
}

// ZshFunctions is the folder that a user adds to zsh's fpath, since zsh has none in the home folder by default.
func ZshFunctions() string {
	return filepath.Join(workspace.HomeFolder("XDG_DATA_HOME", ".local/share"), "zsh", "site-functions")
}

// completionFiles maps the places where the shells look for a user's completions to the scripts.
func completionFiles() map[string]string {
	data := workspace.HomeFolder("XDG_DATA_HOME", ".local/share")
	config := workspace.HomeFolder("XDG_CONFIG_HOME", ".config")
	return map[string]string{
		filepath.Join(data, "bash-completion", "completions", "mam"): CompletionScript("bash"),
		filepath.Join(ZshFunctions(), "_mam"):                        CompletionScript("zsh"),
		filepath.Join(config, "fish", "completions", "mam.fish"):     CompletionScript("fish"),
	}
}
