package delegation

import (
	"os"
	"slices"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

var (
	turnEnded  = agent.Event{Type: agent.TurnEnded}
	serverLeft = agent.Event{Type: agent.TurnEnded, Background: true, OnlyCommands: true}
)

func (w *world) answers(id string) {
	w.writeReport(id, "A report.")
	w.signal(turnEnded)
}

func TestTimeoutInterruptsAndLeavesOutTheMachinesSleep(t *testing.T) {
	w := newWorld(t, registry.Workspace)
	w.clock.Schedule(time.Second, func() { w.clock.Suspend(8 * time.Hour) })
	w.wantRun(Request{Timeout: time.Minute}, ReasonDeadline, time.Minute)
	assert.Assert(t, slices.Contains(w.keys, mux.Escape))
	w.turn = w.answers
	w.wantRun(Request{}, ReasonTurnEnded, 0)
}

func TestTimeoutHoldsWithNobodyWatching(t *testing.T) {
	w := newWorld(t, registry.Workspace)
	job, err := w.Deliver(t.Context(), Request{Session: "worker"})
	assert.NilError(t, err)
	w.clock.Advance(DefaultTimeout + time.Second)

	peeked, err := w.Peek(t.Context(), job.ID)
	assert.NilError(t, err)
	assert.Equal(t, peeked.Reason, ReasonDeadline)
	stored, _ := w.Load(job.ID)
	assert.Equal(t, stored.Status, Running, "a look must not write")

	w.writeReport(job.ID, "Too late.")
	assert.ErrorContains(t, w.Done(t.Context(), job.ID), "already ended")
	stored, _ = w.Load(job.ID)
	assert.Equal(t, stored.Reason, ReasonDeadline)
}

func TestSilenceIsNeitherDoneNorFailed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, registry.Workspace)
	w.turn = func(id string) {
		w.writeReport(id, "A draft.")
		w.clock.Schedule(3*time.Minute, func() { w.answers(id) })
	}
	w.wantRun(Request{IdleTimeout: time.Minute}, ReasonTurnEnded, 3*time.Minute)
	assert.Assert(t, cmp.Len(w.lines, 1))
}

func TestLineArrivesOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, registry.Workspace)
	w.turn, w.dropsEnter = w.answers, true
	w.wantRun(Request{}, ReasonTurnEnded, enterPatience)

	w.deaf = true
	w.clock.Schedule(time.Second, func() { w.deaf = false })
	w.wantRun(Request{}, ReasonTurnEnded, pastePatience)

	w.deaf = true
	w.wantRun(Request{}, ReasonNotDelivered, deliveryLimit)
	assert.Assert(t, cmp.Len(w.lines, 2))
}

func TestWaiterTellsOfADialogAndGivesUpOnAPerson(t *testing.T) {
	w := newWorld(t, registry.Workspace)
	w.blockedWait = time.Minute
	ask := func() { w.status = agent.Status{State: agent.Blocked, Dialog: "a question"} }
	w.turn = func(string) { ask() }
	w.clock.Schedule(20*time.Second, func() { w.status = agent.Status{State: agent.Working} })
	w.clock.Schedule(30*time.Second, ask)
	job, err := w.Submit(t.Context(), Request{Session: "worker"})
	assert.NilError(t, err)

	var causes []string
	job, err = w.Wait(t.Context(), job.ID, func(notice Blocked) { causes = append(causes, notice.Cause) })
	assert.Equal(t, fault.KindOf(err), fault.NeedsPerson)
	assert.Equal(t, job.Status, Running)
	assert.DeepEqual(t, causes, []string{"a question", "", "a question"})
	assert.Equal(t, w.clock.Awake().Round(5*time.Second), 90*time.Second)
}

func TestServerLeftRunningHoldsUpNoLaterJob(t *testing.T) {
	w := newWorld(t, registry.Workspace)
	w.turn = func(id string) {
		w.writeReport(id, "A report.")
		assert.NilError(t, w.Done(t.Context(), id))
		w.signal(serverLeft)
	}
	w.wantRun(Request{}, ReasonDone, 0)
	w.wantRun(Request{}, ReasonDone, 0)
	w.turn = func(id string) {
		w.writeReport(id, "A report without `done`.")
		w.signal(serverLeft)
	}
	w.wantRun(Request{}, ReasonTurnEnded, 0)
}

func TestBackgroundWorkIsAwaitedForAsLongAsItMayMatter(t *testing.T) {
	t.Parallel()
	t.Run("a creator that forgets done", func(t *testing.T) {
		w := newWorld(t, registry.Workspace)
		w.turn = func(id string) {
			w.writeReport(id, "A report.")
			w.signal(serverLeft)
		}
		w.wantRun(Request{}, ReasonTurnEnded, patienceAfterReport)
	})
	t.Run("a sub-agent", func(t *testing.T) {
		w := newWorld(t, registry.Workspace)
		w.turn = func(id string) {
			w.writeReport(id, "A report.")
			w.signal(agent.Event{Type: agent.TurnEnded, Background: true})
			w.clock.Schedule(3*time.Minute, func() { w.signal(turnEnded) })
		}
		w.wantRun(Request{}, ReasonTurnEnded, 3*time.Minute)
	})
	t.Run("a reviewer with a verdict", func(t *testing.T) {
		w := newWorld(t, registry.ReadOnly)
		verdict := serverLeft
		verdict.Text = "[VERDICT: PASS]"
		w.turn = func(string) { w.signal(verdict) }
		w.wantRun(Request{}, ReasonTurnEnded, patienceAfterVerdict)
	})
}

func TestCreatorThatWaitsForABuildIsRemindedOnceAndNeverFailed(t *testing.T) {
	job := Job{Status: Running, TimeoutSeconds: 7200, Deliveries: make([]agent.Cursor, 1)}
	seen := evidence{
		signals:       []agent.Event{serverLeft},
		agentAlive:    true,
		status:        agent.Status{State: agent.Working, OnlyCommands: true},
		reportProblem: os.ErrNotExist,
	}
	seen.now = serverLeft.At.Add(patienceWithoutReport - time.Second)
	assert.Equal(t, decide(job, seen, modeOn).String(), "wait")
	seen.now = serverLeft.At.Add(time.Hour)
	assert.Equal(t, decide(job, seen, modeOn).String(), "remind")
	job.Deliveries = make([]agent.Cursor, 2)
	assert.Equal(t, decide(job, seen, modeOn).String(), "wait")
}

func TestOversizeReportEndsTheJobWithItsSize(t *testing.T) {
	const size = "16777217 bytes, which is over the limit of 16 MiB"
	for _, silent := range []bool{false, true} {
		w := newWorld(t, registry.Workspace)
		w.kind.Silent = silent
		w.turn = func(id string) {
			w.writeReport(id, "")
			assert.NilError(t, os.Truncate(w.path(id, reportFile), ReportLimit+1))
			assert.ErrorContains(t, w.Done(t.Context(), id), size)
			if !silent {
				w.signal(turnEnded)
			}
		}
		job := w.wantRun(Request{}, ReasonNoReport, map[bool]time.Duration{true: oversizePatience}[silent])
		assert.Assert(t, cmp.Contains(job.Detail, size))
	}
}

func TestIdleTimeoutCountsFromTheLastSignOfWork(t *testing.T) {
	w := newWorld(t, registry.Workspace)
	w.kind.Silent = true
	w.turn = func(id string) {
		w.status = agent.Status{State: agent.Idle}
		w.clock.Schedule(20*time.Second, func() {
			assert.NilError(t, w.Progress(t.Context(), id, "busy"))
			w.dateLog(id)
		})
	}
	w.wantRun(Request{IdleTimeout: 30 * time.Second}, ReasonIdle, 50*time.Second)
}
