package codex

import (
	"path/filepath"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

// forgetProxy is for bash to read before each command. A connection then fails as it does on a machine that is offline.
const forgetProxy = `for mam_name in $(compgen -e); do
  case $mam_name in *_PROXY | *_proxy) unset "$mam_name" ;; esac
done
unset mam_name
`

// quietEnv keeps commands from asking the CLI's proxy for a host that it refuses, because the CLI then kills the
// whole command. Without it, `npm test` would die of npm's check for updates.
func quietEnv(launch agent.Launch) ([]string, error) {
	if launch.Settings.Network.Open() {
		return nil, nil
	}
	env := []string{"npm_config_update_notifier=false", "PIP_DISABLE_PIP_VERSION_CHECK=1", "DO_NOT_TRACK=1"}
	if !launch.Settings.Network.Closed() {
		return env, nil
	}
	path, script := filepath.Join(launch.StateDir, "offline.bash"), forgetProxy
	if usersOwn := launch.Getenv("BASH_ENV"); usersOwn != "" {
		script = text.ShellCommand(".", usersOwn) + "\n" + script
	}
	return append(env, "BASH_ENV="+path), statefile.Write(path, []byte(script))
}
