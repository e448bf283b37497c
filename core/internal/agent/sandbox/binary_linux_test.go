//go:build slow

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/registry"
)

func TestUserInstallCanBeRunButNotReplaced(t *testing.T) {
	if err := Probe(t.Context()); err != nil {
		t.Skip(err)
	}
	home, root := project(t)
	mam := filepath.Join(home, ".local", "bin", "mam")
	assert.NilError(t, os.MkdirAll(filepath.Dir(mam), 0o755))
	assert.NilError(t, os.WriteFile(mam, []byte("#!/bin/sh\n"), 0o755))
	for _, writable := range [][]string{nil, {filepath.Dir(mam)}} {
		launch := agent.Launch{
			Mam: mam, JobsDir: filepath.Join(root, ".mam/jobs"),
			Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "MAM=" + mam},
		}
		launch.StateDir, launch.Pane.Cwd = filepath.Join(root, ".mam/agents/a"), root
		launch.Settings = registry.Settings{
			Permissions: registry.Workspace, Writable: writable, Home: map[string]string{"HOME": home},
		}
		policy, err := For(t.Context(), launch)
		assert.NilError(t, err)
		path, err := policy.WriteShell(launch.Instance)
		assert.NilError(t, err)
		run := func(line string) (bool, string) {
			command := exec.Command(path, "-c", line)
			command.Dir, command.Env = root, launch.Env
			out, err := command.CombinedOutput()
			return err == nil, string(out)
		}
		expect(t, run, true, `"$MAM"`)
		expect(t, run, writable != nil, `touch "$MAM.other"`)
		expect(t, run, false, `echo >>"$MAM"`, `rm -f "$MAM"`, `touch new && mv -f new "$MAM"`)
	}
}
