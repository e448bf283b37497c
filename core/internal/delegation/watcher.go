package delegation

import (
	"context"
	"os"
	"slices"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

// screenInterval is how often the screen is read where signals do not tell enough.
const screenInterval = 2 * time.Second

// watcher gathers the evidence on one job. It holds nothing that a new one could not read from disk again.
type watcher struct {
	*Service
	agent session.Agent
	// present is false once the agent has been removed or restarted, so that the job's process is gone.
	present bool
	access  access

	deliveries int
	cursor     agent.Cursor
	attribution
	status     agent.Status
	screenRead time.Time
}

func (s *Service) watch(job Job, access access) (*watcher, error) {
	w := &watcher{Service: s, access: access}
	rows, err := registry.Load(s.root)
	if err != nil {
		return nil, err
	}
	if row := rows.Find(job.Session); row != nil && row.Process() == job.Process {
		w.present = true
		w.agent, err = s.team.Bind(*row)
	}
	return w, err
}

// judge gathers the evidence and applies the policy.
func (w *watcher) judge(ctx context.Context, job Job) (decision, error) {
	if end, err := w.inherited(ctx, job, w.access); err != nil || end != nil {
		return decision{end: end}, err
	}
	seen, err := w.gather(ctx, job)
	if err != nil {
		return decision{}, err
	}
	decided := decide(job, seen, w.mode)
	if decided.wouldComplete && w.access == readWrite && !w.logged(job.ID, eventWouldComplete) {
		w.log(job.ID, eventWouldComplete, ReasonTurnEnded)
	}
	return decided, nil
}

func (w *watcher) gather(ctx context.Context, job Job) (evidence, error) {
	// Liveness comes first, so that whatever the agent signalled before it died is read too.
	seen := evidence{
		agentAlive:     w.present && w.agent.Alive(),
		submitterAlive: job.Status == Pending && job.Submitter.Alive(),
		now:            w.clock.Now(),
		elapsed:        w.clock.Awake() - job.Clock,
	}
	if !w.present || job.Status != Running {
		return seen, nil
	}
	if err := w.readSignals(job); err != nil {
		return seen, err
	}
	if turnIsOver(w.signals) && !job.ByMessage {
		seen.report, seen.reportProblem = w.ownDraft(job)
	}
	if seen.oversize = w.oversize(job.ID); seen.oversize != nil && w.agent.Kind.Silent {
		seen.refused = w.refusedAsOversize(job.ID)
	}
	// The end of a turn settles a job that is answered by message, whatever the agent does next.
	if _, ended := turnEnd(w.signals); seen.agentAlive && (!ended || !job.ByMessage && !job.ByMarkedMessage) {
		w.readStatus(ctx, job)
	}
	seen.signals, seen.status = w.signals, w.status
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
	w.take(events)
	// The model's words in mid-turn end nothing, so they are no evidence.
	isSaid := func(e agent.Event) bool { return e.Type == agent.Said }
	fresh := slices.DeleteFunc(slices.Clone(w.signals[before:]), isSaid)
	if w.access == readWrite && len(fresh) > 0 {
		w.keepEvidence(job.ID, fresh)
	}
	return nil
}

func (w *watcher) readStatus(ctx context.Context, job Job) {
	if status := w.agent.Glance(); status.State != agent.Unknown {
		w.status = status
	} else if w.since(w.screenRead) > screenInterval && w.since(job.Started) > screenInterval {
		w.status, _, _ = w.agent.Look(ctx)
		w.screenRead = w.clock.Now()
	}
}

// quietFor is the time since the last sign of work: a signal, a progress line, the report, or a changed screen.
func (w *watcher) quietFor(ctx context.Context, job Job) time.Duration {
	activity := w.path(job.ID, activityFile)
	quiet := w.since(job.Started)
	for _, file := range []string{eventsFile, evidenceFile, reportFile, activityFile} {
		if info, err := os.Stat(w.path(job.ID, file)); err == nil {
			quiet = min(quiet, w.since(info.ModTime()))
		}
	}
	if quiet < min(screenInterval, seconds(job.IdleTimeoutSeconds)/4) {
		return quiet
	}
	screen, err := w.agent.Server.Read(ctx, w.agent.MuxPane())
	before, _ := os.ReadFile(activity)
	if now := digest(screen.Text()); w.status.State == agent.Working || err == nil && now != string(before) {
		if w.access == readWrite {
			_ = statefile.Write(activity, []byte(now))
		}
		return 0
	}
	return quiet
}
