package acp

import (
	"embed"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/acp/host"
)

//go:embed settings
var templates embed.FS

// named lists the CLIs that have a kind of their own, in the order in which a new team prefers them.
var named = []CLI{
	{
		Name: "gemini", Executable: "gemini", Vendor: "Google", TestedVersion: "0.72.0", Login: "gemini",
		Args: []string{
			"--acp", "--approval-mode=default", "--admin-policy=$SETTINGS.toml", "--include-directories=$COPIES",
		},
		Trusted:           []string{"--skip-trust"},
		ModelFlag:         "--model",
		NoEffort:          true,
		Settings:          "gemini.toml",
		SkipsIgnoredFiles: true,
		Folders:           []Folder{{"GEMINI_CLI_HOME", "", ".gemini"}},
		Logins:            []Folder{{"XDG_CONFIG_HOME", ".config", "gcloud"}},
	},
	{
		Name: "copilot", Executable: "copilot", Vendor: "GitHub", TestedVersion: "1.0.102", Login: "copilot login",
		Namesake:   "version: v", // the deployment tool of AWS
		Args:       []string{"--acp", "--no-ask-user"},
		Env:        []string{"COPILOT_ALLOW_ALL=false"},
		Offline:    []string{"--disable-builtin-mcps", "--excluded-tools=web_fetch,web_search"},
		ModelFlag:  "--model",
		EffortFlag: "--reasoning-effort",
		Folders:    []Folder{{"COPILOT_HOME", ".copilot", ""}, {"XDG_CACHE_HOME", ".cache", "copilot"}},
		Logins:     []Folder{{"XDG_CONFIG_HOME", ".config", "gh"}},
		Habits:     host.Habits{UsageAddsUp: true, ErrorPrefix: "Error: ", NoticePrefix: "Info: "},
	},
	{
		Name: "qwen", Executable: "qwen", Vendor: "Alibaba", TestedVersion: "0.24.4", Login: "qwen",
		Args:      []string{"--acp", "--approval-mode=default"},
		Env:       []string{"QWEN_CODE_SYSTEM_DEFAULTS_PATH=$SETTINGS.json"},
		ModelFlag: "--model",
		NoEffort:  true,
		Settings:  "qwen.json",
		Folders:   []Folder{{"QWEN_HOME", ".qwen", ""}, {"QWEN_RUNTIME_DIR", ".qwen", ""}},
	},
	{
		Name: "kimi", Executable: "kimi", Vendor: "Moonshot AI", TestedVersion: "2.1.0", Login: "kimi login",
		Args:       []string{"acp"},
		Mode:       "default",
		Settings:   "kimi.md",
		SettingsIn: &Folder{"KIMI_CODE_HOME", ".kimi-code", "agents"},
		Unasked:    "tools for files and the web",
		Habits:     host.Habits{PlanTool: "ExitPlanMode"},
		Folders:    []Folder{{"KIMI_CODE_HOME", ".kimi-code", ""}},
	},
	{
		Name: "cursor", Executable: "cursor-agent", Vendor: "Cursor", Login: "cursor-agent login",
		Args:      []string{"acp"},
		ModelFlag: "--model",
		NoEffort:  true,
		Unasked:   "tools for files",
		Folders:   []Folder{{"CURSOR_CONFIG_DIR", ".cursor", ""}, {"XDG_CONFIG_HOME", ".config", "cursor"}},
	},
	{
		Name: "goose", Executable: "goose", Vendor: "goose", Login: "goose configure",
		Namesake: "version: v", // the tool for database migrations
		Args:     []string{"acp"},
		Env:      []string{"GOOSE_MODE=approve", "GOOSE_SHELL=bash"},
		Folders: []Folder{
			{"XDG_CONFIG_HOME", ".config", "goose"}, {"XDG_DATA_HOME", ".local/share", "goose"},
			{"XDG_STATE_HOME", ".local/state", "goose"},
		},
	},
}

// Kinds lists the named kinds, and last the kind acp, which runs the user's own command line.
func Kinds() (kinds []agent.Kind) {
	for _, cli := range named {
		kinds = append(kinds, cli.Kind())
	}
	return append(kinds, CLI{Name: "acp"}.Kind())
}
