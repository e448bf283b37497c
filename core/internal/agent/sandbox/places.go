package sandbox

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"multi-agent-mux/core/internal/agent"
)

func home(launch agent.Launch) string { return launch.HomeFolder("HOME", "") }

// place is the folder that a variable of the agent's environment names, or else the one called fallback in HOME.
func place(launch agent.Launch, variable, fallback string) string {
	if folder := launch.Getenv(variable); filepath.IsAbs(folder) {
		return folder
	}
	return filepath.Join(home(launch), fallback)
}

func cacheHome(launch agent.Launch) string { return place(launch, "XDG_CACHE_HOME", ".cache") }

func temporaryFolders(launch agent.Launch) []string {
	return []string{"/tmp", launch.Getenv("TMPDIR")}
}

// caches are the folders in which build tools keep what they can make or fetch again. A tool's programs and
// settings are left out, since the user runs those outside the sandbox.
var caches = []struct{ tool, variable, fallback, below string }{
	{"go", "GOCACHE", ".cache/go-build", ""},
	{"go", "GOMODCACHE", "go/pkg/mod", ""},
	{"go", "GOPATH", "go", "pkg"},
	{"npm", "npm_config_cache", ".npm", ""},
	{"pnpm", "XDG_DATA_HOME", ".local/share", "pnpm/store"},
	{"yarn", "YARN_GLOBAL_FOLDER", ".yarn/berry", ""},
	{"bun", "BUN_INSTALL", ".bun", "install/cache"},
	{"pip", "PIP_CACHE_DIR", ".cache/pip", ""},
	{"uv", "UV_CACHE_DIR", ".cache/uv", ""},
	{"cargo", "CARGO_HOME", ".cargo", "registry"},
	{"cargo", "CARGO_HOME", ".cargo", "git"},
	{"mvn", "", ".m2", "repository"},
	{"dotnet", "NUGET_PACKAGES", ".nuget/packages", ""},
	{"ccache", "CCACHE_DIR", ".cache/ccache", ""},
}

// makeCaches creates the caches of the tools that are installed, and lists all that exist.
func makeCaches(launch agent.Launch) []string {
	folders := []string{cacheHome(launch)}
	_ = os.MkdirAll(cacheHome(launch), 0o700) // where HOME is read-only, no tool has a cache outside the sandbox either
	if runtime.GOOS == "darwin" {
		folders = append(folders, filepath.Join(home(launch), "Library", "Caches"))
	}
	for _, cache := range caches {
		// GOPATH may be a list, of which Go writes to the first.
		base, _, _ := strings.Cut(place(launch, cache.variable, cache.fallback), ":")
		folder := filepath.Join(base, cache.below)
		if Holds(cacheHome(launch), folder) {
			continue
		}
		if _, err := exec.LookPath(cache.tool); err == nil {
			_ = os.MkdirAll(folder, 0o777)
		}
		folders = append(folders, folder)
	}
	return Existing(folders)
}

// programCaches lie among the caches, and hold code that an agent CLI or a git hook runs outside the sandbox.
func programCaches(launch agent.Launch) []string {
	return agent.Glob(cacheHome(launch), "opencode", "claude", "codex*", "copilot", "pre-commit")
}

// logins are the files and folders that hold credentials, each below the folder that a variable may move.
var logins = []struct {
	variable, fallback string
	names              []string
}{
	{"", "", []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".oci", ".docker/config.json", ".netrc", ".git-credentials",
		".pypirc", ".pgpass", ".vault-token", ".password-store", ".terraform.d/credentials.tfrc.json",
		".gem/credentials", ".claude.json", "Library/Keychains",
	}},
	{"XDG_CONFIG_HOME", ".config", []string{"gh", "glab-cli", "gcloud", "git/credentials", "github-copilot", "op"}},
	{"XDG_CONFIG_HOME", ".config", []string{"goose/secrets.yaml", "cursor/auth.json"}},
	{"XDG_DATA_HOME", ".local/share", []string{
		"keyrings", "opencode/auth.json", "opencode/mcp-auth.json", "opencode/opencode.db", "opencode/opencode.db-wal",
	}},
	{"XDG_CACHE_HOME", ".cache", []string{"huggingface/token", "huggingface/stored_tokens"}},
	{"CARGO_HOME", ".cargo", []string{"credentials", "credentials.toml"}},
	{"CLAUDE_CONFIG_DIR", ".claude", []string{".credentials.json", ".claude.json", "backups"}},
	{"CODEX_HOME", ".codex", []string{"auth.json", ".credentials.json"}},
	{"GROK_HOME", ".grok", []string{"auth.json"}},
	{"HERMES_HOME", ".hermes", []string{"auth.json", ".env"}},
	{"GEMINI_CLI_HOME", "", []string{".gemini"}},
	{"QWEN_HOME", ".qwen", []string{"oauth_creds.json", "settings.json", ".env"}},
	{"COPILOT_HOME", ".copilot", []string{"config.json", "mcp-config.json"}},
	{"KIMI_CODE_HOME", ".kimi-code", []string{"credentials", "config.toml"}},
}

func credentials(launch agent.Launch) (paths []string) {
	for _, login := range logins {
		for _, name := range login.names {
			paths = append(paths, filepath.Join(place(launch, login.variable, login.fallback), name),
				filepath.Join(home(launch), login.fallback, name))
		}
	}
	// Without a token, this file only names the registry, and npm must not fall back to the public one.
	npmrc := filepath.Join(home(launch), ".npmrc")
	if content, _ := os.ReadFile(npmrc); bytes.Contains(content, []byte("_auth")) ||
		bytes.Contains(content, []byte("_password")) {
		paths = append(paths, npmrc)
	}
	return paths
}

// sockets lead to programs that run any command, or sign anything, for whoever connects.
func sockets(launch agent.Launch) []string {
	tmux := filepath.Join(cmp.Or(launch.Getenv("TMUX_TMPDIR"), "/tmp"), "tmux-"+strconv.Itoa(os.Getuid()))
	session := cmp.Or(launch.Getenv("XDG_RUNTIME_DIR"), "/run/user/"+strconv.Itoa(os.Getuid()))
	services := agent.Glob(session, "bus", "systemd", "gnupg", "keyring", "docker.sock", "podman")
	return append(services,
		launch.Socket, tmux, filepath.Join(place(launch, "XDG_CONFIG_HOME", ".config"), "herdr"),
		launch.Getenv("SSH_AUTH_SOCK"), "/var/run/docker.sock", "/run/podman", "/run/dbus",
	)
}
