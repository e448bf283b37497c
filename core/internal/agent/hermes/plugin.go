package hermes

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/relay"
	"multi-agent-mux/core/internal/base/statefile"
)

//go:embed plugin.py
var plugin string

// pluginsVariable moves the folder of the plugins that ship with hermes.
const pluginsVariable = "HERMES_BUNDLED_PLUGINS"

// installPlugin returns a folder with links to hermes's own plugins, and MAM's among them.
// Shell hooks and all other plugins would have to be switched on in the user's config.yaml.
func installPlugin(ctx context.Context, launch agent.Launch, settings map[string]any) (string, error) {
	bundled, err := bundledPlugins(ctx, launch.Instance)
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(bundled)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(launch.StateDir, "plugins")
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := relay.Install(launch, filepath.Join(dir, "mam", "__init__.py"), plugin, settings); err != nil {
		return "", err
	}
	for _, entry := range entries {
		if err := os.Symlink(filepath.Join(bundled, entry.Name()), filepath.Join(dir, entry.Name())); err != nil {
			return "", err
		}
	}
	// A bundled plugin of this kind loads without being listed.
	return dir, statefile.Write(filepath.Join(dir, "mam", "plugin.yaml"), []byte("name: mam\nkind: backend\n"))
}

func bundledPlugins(ctx context.Context, in agent.Instance) (string, error) {
	out, err := runCLI(ctx, in, "--version")
	if err != nil {
		return "", fmt.Errorf("%w; check that `hermes --version` works", err)
	}
	for line := range strings.Lines(out) {
		if dir, found := strings.CutPrefix(line, "Install directory:"); found {
			return filepath.Join(strings.TrimSpace(dir), "plugins"), nil
		}
	}
	return "", fmt.Errorf("`hermes --version` does not name its install directory; install hermes %s", testedVersion)
}
