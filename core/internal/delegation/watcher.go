package delegation

import (
	"context"
	"os"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

// screenInterval is how often the screen is read where signals do not tell enough.
const screenInterval = 2 * time.Second

// watcher gathers the evidence on one job. It holds nothing that a new one could not read from disk again.
type watcher struct {
	*Desk
	agent session.Agent
	// present is false when the job's process is no longer the row's.
	present bool
	writes  bool

	deliveries int
	cursor     agent.Cursor
	attribution
	status     agent.Status
	screenRead time.Time
}

func (d *Desk) watch(job Job, writes bool) (*watcher, error) {
	w := &watcher{Desk: d, writes: writes}
	rows, err := registry.Load(d.root)
	if err != nil {
		return nil, err
	}
	if row := rows.Find(job.Session); row != nil && row.Process() == job.Process {
		w.present = true
		w.agent, err = d.Team.Bind(*row)
	}
	return w, err
}

// judge gathers the evidence and applies the policy.
func (w *watcher) judge(ctx context.Context, job Job) (decision, error) {
	if end, err := w.inherited(ctx, job, w.writes); err != nil || end != nil {
		return decision{end: end}, err
	}
	seen, err := w.gather(ctx, job)
	if err != nil {
		return decision{}, err
	}
	decided := decide(job, seen, w.mode)
	if decided.wouldComplete && w.writes && !w.logged(job.ID, eventWouldComplete) {
		w.log(job.ID, eventWouldComplete, ReasonTurnEnded)
	}
	return decided, nil
}

func (w *watcher) gather(ctx context.Context, job Job) (evidence, error) {
	// Liveness comes first, so that whatever the agent signalled before it died is read too.
	seen := evidence{agentAlive: w.present && w.agent.Alive(), submitterAlive: job.Submitter.Alive(), elapsed: proc.Awake() - job.Clock}
	if !w.present || job.Status != Running {
		return seen, nil
	}
	if err := w.readSignals(job); err != nil {
		return seen, err
	}
	if _, ended := turnEnd(w.signals); ended && !job.ByMessage {
		seen.report, seen.reportProblem = w.ownDraft(job)
	}
	if seen.agentAlive {
		w.readStatus(ctx, job)
	}
	seen.signals, seen.state = w.signals, w.status.State
	if job.IdleTimeoutSeconds > 0 {
		seen.quiet = min(seen.elapsed, w.quietFor(ctx, job))
	}
	return seen, nil
}

func (w *watcher) readSignals(job Job) error {
	if len(job.Deliveries) != w.deliveries {
		w.deliveries = len(job.Deliveries)
		w.cursor, w.attribution = job.Deliveries[w.deliveries-1], attribution{job: job.ID}
	}
	events, next, err := w.agent.Kind.Events(w.agent.Instance, w.cursor)
	if err != nil {
		return err
	}
	before := len(w.signals)
	w.cursor = next
	if w.take(events); w.writes && len(w.signals) > before {
		w.keepEvidence(job.ID, w.signals[before:])
	}
	return nil
}

func (w *watcher) readStatus(ctx context.Context, job Job) {
	if status := w.agent.Glance(); status.State != agent.Unknown {
		w.status = status
	} else if time.Since(w.screenRead) > screenInterval && time.Since(job.Started) > screenInterval {
		w.status, _, _ = w.agent.Look(ctx)
		w.screenRead = time.Now()
	}
}

// quietFor is the time since the last sign of work: a signal, a progress line, the report, or a changed screen.
func (w *watcher) quietFor(ctx context.Context, job Job) time.Duration {
	activity := w.path(job.ID, activityFile)
	quiet := time.Since(job.Started)
	for _, file := range []string{eventsFile, evidenceFile, reportFile, activityFile} {
		if info, err := os.Stat(w.path(job.ID, file)); err == nil {
			quiet = min(quiet, time.Since(info.ModTime()))
		}
	}
	if quiet < min(screenInterval, seconds(job.IdleTimeoutSeconds)/4) {
		return quiet
	}
	screen, err := w.agent.Server.Read(ctx, w.agent.MuxPane())
	before, _ := os.ReadFile(activity)
	if now := digest(screen.Text()); w.status.State == agent.Working || err == nil && now != string(before) {
		if w.writes {
			_ = statefile.Write(activity, []byte(now))
		}
		return 0
	}
	return quiet
}
