//go:build slow

package install

import (
	"context"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"gotest.tools/v3/assert"

	"multi-agent-mux/skills"
	"multi-agent-mux/tests/rig"
)

const statusScript = "multi-agent-mux-status/scripts/status.sh"

// markedRelease is the real lib.sh, status skill and mam, each made to say which release it belongs to.
func markedRelease(t *testing.T, version, mam string) Release {
	release := sampleRelease(t, version)
	write(t, release.Executable,
		"#!/bin/sh\n[ \"$1\" = install ] && exec '"+mam+"' \"$@\"\necho \"$LIB $SCRIPT "+version+"\"\n")
	for name, anchor := range map[string]string{"lib.sh": "LIB", statusScript: "SCRIPT"} {
		data, err := fs.ReadFile(skills.Files, name)
		assert.NilError(t, err)
		marked := strings.Replace(string(data), "\n", "\nexport "+anchor+"="+version+"\n", 1)
		release.Skills.(fstest.MapFS)[name] = &fstest.MapFile{Data: []byte(marked)}
	}
	return release
}

func TestLongUpdateKilledAtAnyStepLeavesOneWorkingVersion(t *testing.T) {
	if step, err := strconv.Atoi(os.Getenv("KILL_AT_STEP")); err == nil {
		dying := &countdown{
			context.Background(), step, func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL); select {} },
		}
		_, err := Install(dying, ".", markedRelease(t, "2", os.Getenv("REAL_MAM")), idle)
		assert.NilError(t, err)
		return
	}
	w := rig.New(t, rig.Bare())
	mustInstall(t, w.Repo, markedRelease(t, "1", w.Programs.Mam))
	old := contents(t, w.Repo)
	self, err := os.Executable()
	assert.NilError(t, err)
	for step := 0; ; step++ {
		update := w.Command(self, "-test.run=^"+t.Name()+"$").
			With("KILL_AT_STEP="+strconv.Itoa(step), "REAL_MAM="+w.Programs.Mam).Run()
		versions := w.Wrapper("status.sh").Run().OK().Stdout
		if update.Code != -1 {
			update.OK()
			assert.Equal(t, versions, "2 2 2\n")
			assert.Equal(t, step, 10)
			return
		}
		assert.Equal(t, versions, "1 1 1\n", "killed at step %d", step)
		assert.DeepEqual(t, contents(t, w.Repo), old)
	}
}
