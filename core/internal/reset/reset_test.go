package reset

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/registry"
)

func TestSpecIsOnDiskBeforeTheFirstStop(t *testing.T) {
	f := newFixture(t, "a", "b")
	before := []registry.Row{f.row("a"), f.row("b")}
	var stored *spec
	f.before["stop a"] = func() (err error) {
		stored, err = loadSpec(f.team.Root)
		return err
	}

	overview := f.finishes(renewal("a", "b"))

	for i, old := range before {
		now, want := f.row(old.Name), entryOf(old)
		want.NewInstance = now.Instance
		assert.DeepEqual(t, stored.Agents[i], want)
		assert.DeepEqual(t, now.Settings, old.Settings)
		assert.DeepEqual(t, overview.Targets[i], Target{
			Name: old.Name, Agent: "custom", Role: registry.Creator, Stage: Done,
			PreviousID: old.ConversationID, NewID: now.ConversationID, Recorded: true, Differs: true,
		})
	}
	assert.Assert(t, !overview.Rerun && overview.NotEmptied == nil)
}

func TestOnlyRunningUnprotectedAgentsOfTheRootAreTargets(t *testing.T) {
	f := newFixture(t, "target", "director", "cleared", "paused", "purged", "brancher", "below", "stand-in")
	link := t.TempDir() + "/link"
	assert.NilError(t, os.Symlink(f.team.Root.Dir, link))
	f.update(func(rows *registry.Registry) {
		rows.Find("target").Pane.Cwd = link
		rows.Protect(strings.ToUpper(rows.Find("director").ConversationID))
		rows.Protect(rows.Find("cleared").ConversationID)
		rows.Find("cleared").Follow(uuid.NewString(), true)
		rows.Find("paused").Status, rows.Find("purged").Status = registry.Stopped, registry.Terminated
		rows.Find("brancher").Settings.Worktree = "side"
		rows.Find("below").Pane.Cwd = f.team.Root.State()
		rows.Find("stand-in").Owner = "run"
	})

	left := f.finishes(renewal("target")).LeftOut

	reasons := []string{
		"protected", "protected", "stopped", "terminated", "worktree", "not in the control root", "one run only",
	}
	assert.Assert(t, cmp.Len(left, len(reasons)))
	for i, reason := range reasons {
		assert.Check(t, cmp.Contains(left[i].Reason, reason), left[i].Name)
	}
}

func TestFailedStepSparesTheRestAndIsTakenUpThere(t *testing.T) {
	for _, test := range []struct {
		step        string
		cause, ends fault.Kind
		rest        string
	}{
		{"stop a", fault.Refused, fault.Failed, renewal("a")},
		{"purge a", fault.Failed, fault.Failed, renewal("a")},
		{"create a", fault.Failed, fault.Failed, "create a, onboard a"},
		{"onboard a", fault.Failed, fault.Failed, "onboard a"},
		{"onboard a", fault.NeedsPerson, fault.NeedsPerson, "onboard a"},
	} {
		f := newFixture(t, "a", "b")
		f.failOnce(test.step, test.cause)
		done, _, _ := strings.Cut(renewal("a"), test.step)
		f.fails(test.ends, done+test.step)
		f.finishes(test.rest + ", " + renewal("b"))
	}
}

func TestRefusedPurgeHoldsUpNoOtherAgentAndIsRetried(t *testing.T) {
	f := newFixture(t, "held", "free")
	f.before["purge held"] = func() error { return fault.InUse.Errorf("it is in use") }
	f.fails(fault.InUse, "stop held, purge held, "+renewal("free"))
	f.fails(fault.InUse, "stop held, purge held")
	clear(f.before)
	f.add("late")

	overview := f.finishes(renewal("held"))

	assert.Assert(t, overview.Rerun)
	assert.DeepEqual(t, overview.NotEmptied, []string{"free", "late"})
	assert.DeepEqual(t, overview.LeftOut, []LeftOut{{"late", "it joined after this reset began"}})
}

func TestRerunTakesTodaysSettings(t *testing.T) {
	for _, step := range []string{"purge a", "create a"} {
		f := newFixture(t, "a")
		f.failOnce(step, fault.Failed)
		assert.Assert(t, f.runQuietly() != nil)
		f.edit("a", func(row *registry.Row) { row.Settings.Permissions = registry.ReadOnly })
		assert.NilError(t, f.runQuietly())
		assert.Equal(t, f.row("a").Settings.Permissions, registry.ReadOnly)
	}
}

func (f *fixture) runQuietly() error { return f.open().Run(f.t.Context()) }

func TestWhatAPersonDidMeanwhileIsNotUndone(t *testing.T) {
	f := newFixture(t, "replaced", "protected", "purged", "removed")
	f.failOnce("purge replaced", fault.InUse)
	f.failOnce("purge protected", fault.InUse)
	assert.Assert(t, f.runQuietly() != nil)
	f.add("replaced")
	f.update(func(rows *registry.Registry) {
		rows.Protect(rows.Find("protected").ConversationID)
		rows.Find("purged").Status = registry.Terminated
		rows.Sessions = rows.Sessions[:3]
	})

	for _, target := range f.finishes("").Targets {
		assert.Check(t, target.Stage == LeftAlone, target)
		assert.Check(t, cmp.Contains(f.notes.String(), target.Name+" is left alone"))
	}
}

func TestSignalLetsTheStepFinishAndStartsNoOther(t *testing.T) {
	f := newFixture(t, "a", "b")
	signal := errors.New("a signal")
	ctx, cancel := context.WithCancelCause(t.Context())
	f.before["purge a"] = func() error {
		cancel(signal)
		return nil
	}
	_, err := f.run(ctx, "stop a, purge a")
	assert.ErrorIs(t, err, signal)
	assert.Equal(t, f.row("a").Status, registry.Terminated)
	f.finishes("create a, onboard a, " + renewal("b"))
}

func TestRerunOnlyChecksForAnIDThatWasNotRecordedYet(t *testing.T) {
	f := newFixture(t, "a")
	f.lateIDs = true
	old := f.row("a").ConversationID
	target := f.fails(fault.IDPending, renewal("a")+", await a").Targets[0]
	assert.Assert(t, target.Stage == AwaitingID && !target.Recorded && !target.Differs, target)
	f.fails(fault.IDPending, "await a")

	f.shownIDs["a"] = old
	f.fails(fault.Failed, "await a")
	f.shownIDs["a"] = uuid.NewString()
	assert.Equal(t, f.finishes("await a").Targets[0].NewID, f.shownIDs["a"])
}

func TestSecondAgentOfAKindWaitsForTheFirstOnesID(t *testing.T) {
	f := newFixture(t, "a", "b")
	f.lateIDs, f.shownIDs = true, map[string]string{"a": uuid.NewString(), "b": uuid.NewString()}
	f.finishes(renewal("a") + ", await a, " + renewal("b") + ", await b")
}

func TestSpecOfARowWithoutAnInstanceGoesOn(t *testing.T) {
	for _, instance := range []string{"", uuid.NewString()} {
		f := newFixture(t, "a")
		r := f.open()
		r.spec.Agents[0].OldInstance = ""
		assert.NilError(t, r.save())
		f.edit("a", func(row *registry.Row) { row.Instance = instance })
		f.finishes(renewal("a"))
	}
}
