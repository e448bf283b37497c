package lifecycle

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestResetRenewsEveryConversationAndKeepsEverySetting(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		maker := resident(w, "maker", "--label", "the team", "--model", "small", "--trust", "--allow", "go test",
			"--writable", w.Tmp, "--", "--extra", "a b;")
		rev := w.Create(rig.Spec{Name: "rev", Kind: "claude", Onboard: true})
		other := w.Create(rig.Spec{Name: "other", Flags: []string{"--permissions", "full"}})
		maker.EditRow(func(row rig.Fields) {
			row["owner"], row["settings"].(rig.Fields)["budget"] = "ops", 10000000
		})
		team := []*rig.Agent{maker, rev, other}
		before := []rig.Fields{maker.Row(), rev.Row(), other.Row()}

		result := resetTeam(w).In(".agents").With("CLAUDE_CONFIG_DIR=" + w.Tmp + "/elsewhere").Run().OK()

		table := strings.Join(strings.Fields(result.Stdout), " ")
		assert.Assert(t, cmp.Contains(table, "NAME AGENT PREVIOUS ID NEW ID RECORDED DIFFERS"))
		for i, a := range team {
			old, now := before[i]["conversation_id"].(string), a.Row()
			wantRenewed(t, w, a, old)
			assert.Assert(t, cmp.Contains(table, strings.Join([]string{a.Name, a.Kind, old, a.ID(), "yes yes"}, " ")))
			assert.Assert(t, now["instance"] != before[i]["instance"])
			for _, key := range strings.Fields("agent role mux server socket label settings owner") {
				assert.Check(t, cmp.DeepEqual(now[key], before[i][key]), key)
			}
		}
		assert.Assert(t, strings.HasSuffix(strings.Join(maker.Launch().Args, "|"), "|--extra|a b;"))
		// One at a time: an agent is stopped only after the one before it has been onboarded.
		assert.Assert(t, rev.Log(script.Exited)[0].At.After(maker.Log(script.Line)[2].At))
		assert.Assert(t, other.Log(script.Exited)[0].At.After(rev.Log(script.Line)[2].At))
		assert.Assert(t, !w.Exists(rig.ResetSpecFile) && !w.Exists(".mam/loop-guard-active"))
		assert.Assert(t, cmp.Len(w.Mux.Panes(w), 3))
		other.Stop().Run().OK()
		rev.SetJobs(rig.Jobs{"review": "say '[VERDICT: PASS]'"})
		w.Wrapper("run_loop.sh", "--task", "Fix it.").Run().OK()
	})
}

func TestLongResetLeavesOutWhatIsNotItsToReset(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("sub/file", "")
	w.Link("linked-root", w.Repo)
	target := resident(w, "target")
	target.EditRow(func(row rig.Fields) { row["pane"].(rig.Fields)["cwd"] = w.Bin + "/linked-root" })
	director, stopped := resident(w, "director"), resident(w, "paused")
	cleared := resident(w, "cleared-director")
	directed := cleared.ID()
	moveOn(w, cleared, "/clear")
	w.Mam("monitor", "--once").Run().OK()
	w.EditRegistry(func(registry rig.Fields) {
		registry["orchestrator_uuids"] = []string{strings.ToUpper(director.ID()), directed}
	})
	stopped.Stop().Run().OK()
	purged := w.Create(rig.Spec{Name: "purged"})
	purged.Purge().Run().OK()
	reasons := map[*rig.Agent]string{
		director: "orchestrator_uuids", cleared: "orchestrator_uuids", stopped: "stopped", purged: "terminated",
		resident(w, "brancher", "--worktree", "side"): "worktree",
		resident(w, "below", "--workspace", "sub"):    "not in the control root",
	}

	before := w.Fingerprint()
	listing := w.Wrapper("reset.sh", "--dry-run").Run().OK().Says("target", target.ID())
	assert.DeepEqual(t, w.Fingerprint(), before)
	var overview struct {
		Targets []struct{ Name string }
		LeftOut []struct{ Name string } `json:"left_out"`
	}
	w.Mam("reset", "--dry-run", "--yes", "--json").Run().OK().JSON(&overview)
	assert.Assert(t, len(overview.Targets) == 1 && len(overview.LeftOut) == len(reasons), overview)
	rows := map[*rig.Agent]rig.Fields{}
	for a, reason := range reasons {
		assert.Check(t, cmp.Regexp("left out: "+a.Name+": .*"+reason, listing.Stdout))
		rows[a] = a.Row()
	}

	old, stored := target.ID(), len(w.Transcripts())
	resetTeam(w).Run().OK()
	wantRenewed(t, w, target, old)
	assert.Assert(t, cmp.Len(w.Transcripts(), stored))
	for a, row := range rows {
		assert.Check(t, cmp.DeepEqual(a.Row(), row))
		assert.Check(t, cmp.Equal(len(a.Live()) == 1, row["status"] == "running"), a.Name)
	}
}

func TestResetOfNobody(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	before := w.Fingerprint()
	resetTeam(w).Run().OK().Says("nothing to reset")
	w.Wrapper("reset.sh", "--force").Run().Exits(2)
	w.Wrapper("reset.sh", "--yes", "maker").Run().Exits(2)
	assert.DeepEqual(t, w.Fingerprint(), before)
}

func TestLongResetAfterAReboot(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		a := resident(w, "maker")
		old := a.ID()
		w.Reboot()
		var result struct {
			Targets []struct {
				PreviousID        string `json:"previous_id"`
				Recorded, Differs bool
			}
		}
		w.Wrapper("reset.sh", "--json", "--yes").Run().OK().JSON(&result)
		assert.Assert(t, result.Targets[0].PreviousID == old && result.Targets[0].Recorded && result.Targets[0].Differs,
			result)
		wantRenewed(t, w, a, old)
	})
}

func TestLongResetPurgesConversationsThatNoRowKnowsYet(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	team := []*rig.Agent{resident(w, "first"), resident(w, "second")}
	for _, a := range team {
		moveOn(w, a, "/clear")
	}
	before := w.Transcripts()
	assert.Assert(t, cmp.Len(before, 4))

	resetTeam(w).Run().OK()

	for id, file := range before {
		assert.Assert(t, !w.Exists(file), "conversation %s is still stored", id)
	}
}
