package tests

import (
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

func TestNothingPassesFromOneCallerToAnother(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		createAfter := func(name, settings string) *rig.Agent {
			a := w.Agent(rig.Spec{Name: name, Jobs: rig.Jobs{"*": `answer "$(umask) $(ulimit -Sn) $(ulimit -Sc)"`}})
			script := []string{"-c", settings + `; exec "$@"`, "sh", w.Programs.Mam, "create"}
			w.Command("sh", append(script, a.CreateFlags()...)...).Run().OK()
			return a
		}
		first := createAfter("first", "export A_TOKEN=private DATABASE_URL=private; umask 002; ulimit -Sn 300")
		second := createAfter("second", "umask 077; ulimit -Sn 500; ulimit -Sc 0")
		first.Submit("Work.").Run().OK().Says("0002 300")
		second.Submit("Work.").Run().OK().Says("0077 500 0")

		if held, err := (&process.Process{Pid: int32(w.Mux.ServerPID(w))}).Environ(); err == nil {
			assert.Assert(t, !strings.Contains(strings.Join(held, "\n"), "=private"), held)
		}
		if w.Mux.Name() == "tmux" {
			assert.Assert(t, !strings.Contains(w.Tmux("show-environment", "-g").Run().OK().Stdout, "=private"))
		}
	})
}
