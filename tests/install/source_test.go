package install

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

func TestUpdateRunsNoSourceThatTheUserDidNotChoose(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	dist := next(w, "dist")
	deploy(w, "install.sh", "--from", dist).Run().OK()
	w.Command(w.Path(installed), "update").Run().OK()
	w.Write(manifest, strings.Replace(w.Read(manifest), `"source": ""`, `"source": "file:///planted"`, 1))
	w.Intercept("git", `case $* in *planted*) : >"$HOME/fetched"; esac`, "")

	w.Command(w.Path(installed), "update").Run().Exits(3).Says("file:///planted", "--from")

	assert.Assert(t, !w.Exists(w.Home+"/fetched"))
}
