package formats

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// wantWhole wants every stored value in got, which may have gained keys and a higher version.
func wantWhole(t *testing.T, where string, got, stored any) {
	t.Helper()
	switch stored := stored.(type) {
	case rig.Fields:
		fields, _ := got.(rig.Fields)
		for key, value := range stored {
			if key != "version" {
				wantWhole(t, where+"."+key, fields[key], value)
			}
		}
	case []any:
		items, _ := got.([]any)
		assert.Assert(t, cmp.Len(items, len(stored)), where)
		for i, value := range stored {
			wantWhole(t, fmt.Sprint(where, ".", i), items[i], value)
		}
	default:
		assert.Check(t, cmp.Equal(got, stored), where)
	}
}

func storedJSON(w *rig.World, path string) (fields rig.Fields) {
	w.Must(json.Unmarshal([]byte(w.Read(path)), &fields))
	return fields
}

func printedJSON(w *rig.World, args ...string) (fields rig.Fields) {
	w.Mam(append(args, "--json")...).Run().OK().JSON(&fields)
	return fields
}

func TestJobsAndRunsOpenWhole(t *testing.T) {
	inEachFormat(t, "runs", func(t *testing.T, w *rig.World) {
		assert.Assert(t, cmp.Len(printedJSON(w, "job", "list")["jobs"], 8))
		for _, job := range w.Jobs() {
			stored := storedJSON(w, w.JobFile(job.ID, "job.json"))
			if stored["tokens"] == nil {
				delete(stored, "tokens") // they may be counted on reading
			}
			wantWhole(t, job.ID, printedJSON(w, "job", "status", "--job", job.ID), stored)
		}
		records, _ := filepath.Glob(w.Path(".agents/reports/*/run.json"))
		assert.Assert(t, cmp.Len(records, 2))
		for _, path := range records {
			wantWhole(t, path, printedJSON(w, "report", filepath.Dir(path)), storedJSON(w, path))
		}
		logs, _ := filepath.Glob(w.Path(".agents/reports/*/run.log"))
		assert.Assert(t, cmp.Len(logs, 1))
		w.Mam("report", filepath.Dir(logs[0])).Run().OK().Says("approved", "Work in the shell.", "work.txt", "PASS")
		w.Mam("loop", "wait").Run().Exits(1).Says("rejected")
	})
}

func TestTheTeamAndItsRejectedRunResume(t *testing.T) {
	inEachFormat(t, "runs", func(t *testing.T, w *rig.World) {
		maker, rev := w.Agent(rig.Spec{Name: "maker"}), w.Agent(rig.Spec{Name: "rev"})
		rows := []rig.Fields{maker.Row(), rev.Row()}
		checkpoint, jobs := storedJSON(w, ".mam/loop-checkpoint.json"), len(w.Jobs())

		w.Mam("up").Run().OK() // the trust record answers
		assert.Check(t, cmp.Contains(maker.Launch().Args, rows[0]["conversation_id"]))
		for i, a := range []*rig.Agent{maker, rev} {
			for _, key := range []string{"pane", "status", "stop_reason"} {
				delete(rows[i], key)
			}
			delete(rows[i]["settings"].(rig.Fields), "allow") // the team file has gained a verify command since
			wantWhole(t, a.Name, a.Row(), rows[i])
		}

		// Format 1 kept no trust in .mam.env.
		asked := w.Mam("up", "--trust").Run().OK().Stderr
		assert.Equal(t, strings.Contains(asked, "MAM_NOTIFY"), strings.HasSuffix(t.Name(), "/v1"), asked)
		w.Must(os.Remove(w.Path("events.log")))
		w.Wrapper("run_loop.sh", "--resume", "--max-loop", "2").Run().OK().Says("approved in round 2")
		assert.Assert(t, cmp.Len(w.Jobs(), jobs+2), "a fix and a review were left to do")
		assert.Check(t, cmp.Regexp(`(?s)Our own words for round 1 of 2.*Be rejected.*시험이 없습니다`,
			w.Read(w.JobFile(w.Jobs()[jobs].ID, "brief.md"))))
		assert.Check(t, cmp.Contains(w.Read("events.log"), `"outcome":"approved"`))
		checkpoint["options"].(rig.Fields)["max_loop"] = 2.0
		for _, key := range []string{"run", "options", "started", "base_commit", "base_tree"} {
			wantWhole(t, key, printedJSON(w, "report")[key], checkpoint[key])
		}
		w.Mam("report", "--check").Run().OK()
	})
}

func TestAnUnfinishedResetGoesOn(t *testing.T) {
	inEachFormat(t, "reset", func(t *testing.T, w *rig.World) {
		maker := w.Agent(rig.Spec{Name: "maker"})
		entry := storedJSON(w, rig.ResetSpecFile)["agents"].([]any)[0].(rig.Fields)
		old := entry["previous_id"].(string)
		assert.Assert(t, strings.HasSuffix(w.Transcripts()[old], ".jsonl"))

		w.Mam("reset", "--yes").Run().OK()
		for _, key := range []string{"name", "agent", "role", "mux", "server", "label", "settings"} {
			wantWhole(t, key, maker.Row()[key], entry[key])
		}
		assert.Check(t, cmp.Equal(maker.Row()["instance"], entry["new_instance"]))
		assert.Check(t, maker.ID() != old && w.Transcripts()[old] == "" && !w.Exists(rig.ResetSpecFile))
	})
}
