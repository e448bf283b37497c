package loop

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop/tags"
)

// world plays the runner, the agents and the user for one history. It keeps its own books, which the oracle reads.
type world struct {
	// pick returns a number below n. Zero is always the choice in which nothing goes wrong.
	pick  func(n int) int
	apply func(State, time.Time, Event) State

	state   State
	options Options
	now     time.Time
	tree    string
	edits   int
	resumes int
	// disturbances counts the edits by others than the creator, and the resumes under other terms.
	disturbances int

	branch
	jobs []*playedJob
	// verified holds each verify command with each tree that it has passed on.
	verified map[[2]string]bool
	// lastFinal is the last run of the final command, and finalFailures counts its failures since a pass or a resume.
	lastFinal     finalRun
	finalFailures int
}

type finalRun struct {
	tree         string
	passed       bool
	disturbances int
}

// playedJob is a job as its agent saw it.
type playedJob struct {
	delegation.Job
	// shown is the tree in the job's diff, and about the reviewer whose objection is in dispute.
	shown, about string
	said         *reply
	// byStandIn marks a job that went to the stand-in of the agent that it names.
	byStandIn bool
	// heard is set once the run has been told that the job was completed.
	heard bool
	// disturbances is the world's count when the job was sent, or -1 for a review that was void even then.
	disturbances int
}

type reply struct {
	text string
	tags tags.Report
}

func replies(texts ...string) (parsed []reply) {
	for _, text := range texts {
		parsed = append(parsed, reply{text, tags.Parse(text)})
	}
	return parsed
}

const (
	passes    = "[VERDICT: PASS]"
	rejects   = "[VERDICT: NOT PASS]"
	blocking  = "[FINDING: blocking] a.go:1 It leaks.\n\n"
	minor     = "[FINDING: minor] a.go:2 The name is long.\n\n"
	sustains  = "[ADJUDICATION: SUSTAINED]"
	overrides = "[ARBITRATION: CREATOR]"
)

var (
	plainReplies = replies("Done.", "Done.", "Done.", "Done.", "Done.", "[QUESTION]", "**[QUESTION]**")
	repliesTo    = map[delegation.Kind][]reply{
		delegation.Review: replies(passes, passes, passes, passes, passes, rejects, rejects, blocking+rejects,
			blocking+rejects, minor+passes, blocking+passes, blocking,
			"[ESCALATE: PLANNER]\n"+rejects, "Fine, I think."),
		delegation.Fix: replies("Done.", "Done.", "[REBUT: a]", "[REBUT: b]", "[REBUT: a]\n[REBUT: b]\n[REBUT: c]",
			"[REBUT: a]\n[REBUT: b]", "[QUESTION]"),
		delegation.Adjudicate: replies(sustains, "[ADJUDICATION: OVERRULED]", "No.", "**"+sustains+"**"),
		delegation.Arbitrate:  replies(overrides, "[ARBITRATION: REVIEWER]", overrides, "[QUESTION]"),
	}
	teams = [][]string{{"a"}, {"a", "b"}, {"b"}, {"a", "b", "c"}}
)

const (
	baseTree   = "base"
	maxResumes = 4
	// maxEvents is several times what the longest sound history takes.
	maxEvents = 2000
)

func (w *world) rarely(oneIn int) bool { return w.pick(oneIn) == oneIn-1 }

func oneOf[T any](w *world, choices ...T) T { return choices[w.pick(len(choices))] }

// play takes one run to its last end, and returns the first promise that it breaks.
func (w *world) play() error {
	w.now, w.tree, w.verified = time.Unix(1e9, 0), baseTree, map[[2]string]bool{}
	w.options = Options{
		Mode: Full, Creator: "maker", Planner: oneOf(w, "", "boss"), Reviewers: oneOf(w, teams...),
		MaxLoop: 1 + w.pick(3), MaxRebut: w.pick(3), MaxRebutTotal: oneOf(w, nil, new(1)),
		Verify: oneOf(w, "", "make"), MaxTokens: oneOf[int64](w, 0, 0, 0, 60), WaitLimit: oneOf(w, 0, 20*time.Second),
	}
	w.options.Fallbacks, w.options.VerifyFinal = oneOf(w, fallbacks...), oneOf(w, "", "slow")
	if w.options.Planner != "" && w.rarely(4) {
		w.options.Plan, w.options.PlanTalk, w.options.ApprovePlan = true, w.pick(2), w.rarely(2)
	}
	record := Record{Run: "run", BaseTree: baseTree, Started: w.now}
	if w.base, w.options.Commit = baseTree, w.rarely(3); w.options.Commit && w.rarely(3) {
		w.options.Steps, w.options.PlanTalk, w.options.ApprovePlan, record.CurrentPlan = true, 0, false, twoSteps
	}
	record.Options = w.options
	w.state = Start(record, Restore{})
	// Most histories get no signal, which would end even a run that never ends by itself.
	signalled := w.rarely(4)
	for range maxEvents {
		var err error
		switch effects := Next(w.state); {
		case len(effects) == 0 && w.state.Outcome == "":
			return fmt.Errorf("%w: nothing goes on at step %s", errNoEnd, w.state.Step)
		case len(effects) == 0 && (w.state.Outcome == Approved || w.resumes == maxResumes || w.rarely(2)):
			return w.judgeEnd()
		case len(effects) == 0 || w.resumes < maxResumes && w.rarely(20): // The second case is a crash.
			err = w.resume()
		case signalled && w.state.Outcome == "" && w.rarely(30):
			w.tell(Stopped{Signal: 15})
		default:
			err = w.perform(oneOf(w, effects...))
		}
		if err != nil {
			return err
		}
	}
	return errNoEnd
}

func (w *world) tell(event Event) {
	w.now = w.now.Add(time.Second)
	w.state = w.apply(w.state, w.now, event)
	w.followSteps()
}

func (w *world) job(id string) *playedJob {
	if i := slices.IndexFunc(w.jobs, func(job *playedJob) bool { return job.ID == id }); i >= 0 {
		return w.jobs[i]
	}
	return nil
}

func (w *world) stored(id string) delegation.Job {
	if job := w.job(id); job != nil {
		return job.Job
	}
	return delegation.Job{ID: id}
}

// edit changes the tree, now and then back to an earlier one.
func (w *world) edit() {
	if w.edits++; w.rarely(8) {
		w.tree = oneOf(w, "1", "2", baseTree)
		return
	}
	w.tree = strconv.Itoa(w.edits)
}

func (w *world) perform(effect Effect) error {
	if w.rarely(60) {
		w.disturbances++
		w.edit()
	}
	switch effect := effect.(type) {
	case Ask:
		return w.ask(effect)
	case Cancel:
		if job := w.job(effect.Job); job != nil && job.Open() {
			job.Status = delegation.Cancelled
		}
		w.tell(JobSeen{w.stored(effect.Job)})
	case Snapshot:
		w.tell(Seen{Tree: w.tree})
	case Verify:
		return w.verify(effect)
	case Commit:
		return w.commit(effect)
	case Restore:
		w.restore()
	case ConfirmPlan:
		w.tell(oneOf[Event](w, Confirmed{"The plan."}, Aborted{Failure{NeedsPerson, "declined"}}))
	}
	return nil
}

// verify plays either command, which is taken to have read the tree that the run had just seen.
func (w *world) verify(effect Verify) (err error) {
	passed := !w.rarely(4)
	if effect.Final {
		err = w.judgeFinal(passed)
		if w.rarely(8) { // The command writes a file.
			w.disturbances++
			w.edit()
		}
	}
	if passed {
		w.verified[[2]string{effect.Command, w.state.Tree}] = true
	}
	w.tell(Verified{Passed: passed, NotStarted: !passed && w.rarely(4)})
	return err
}

// ask takes a job one step further, so that a crash can fall between its sending, its end and the news of it.
func (w *world) ask(ask Ask) error {
	job := w.job(ask.Job)
	switch {
	case job == nil:
		job = &playedJob{shown: w.state.Tree, about: ask.Agent, disturbances: w.disturbances}
		if ask.Kind == delegation.Review && w.tree != job.shown {
			job.disturbances = -1
		}
		job.Job = delegation.Job{ID: ask.Job, Kind: ask.Kind, Session: ask.Agent, Status: delegation.Running}
		if ask.Kind == delegation.Arbitrate {
			job.about = w.state.Appealed[0]
		}
		job.byStandIn = w.state.Job(ask.Job).Session() != ask.Agent
		err := errors.Join(w.judgeNewJob(job), w.judgeHolder(job), w.judgeConflict(job))
		w.jobs = append(w.jobs, job)
		return err
	case job.Open() && w.rarely(60):
		w.tell(Unanswered{job.ID, Failure{NeedsPerson, "a dialog"}})
	case job.Open():
		w.finish(job)
	case job.Status == delegation.Completed:
		job.heard = true
		w.tell(Answered{job.Job, job.said.text, job.said.tags})
	default:
		w.tell(Answered{Job: job.Job})
	}
	return nil
}

func (w *world) finish(job *playedJob) {
	job.Tokens = new(int64(10))
	if w.rarely(15) || job.byStandIn && w.rarely(6) {
		job.Status = delegation.Errored
		job.Reason = oneOf(w, delegation.ReasonAgentError, delegation.ReasonRateLimit, delegation.ReasonAgentExited,
			delegation.ReasonAuth)
		if job.byStandIn && w.rarely(4) {
			job.Reason = ReasonNotStarted
		}
		return
	}
	choices := repliesTo[job.Kind]
	if choices == nil {
		choices = plainReplies
	}
	job.Status, job.said = delegation.Completed, &choices[w.pick(len(choices))]
	if job.Kind == delegation.Implement && !w.rarely(10) || job.Kind == delegation.Fix && !w.rarely(2) {
		w.edit()
	}
}

// resume starts a new runner, after the agents and the user have had time to act.
func (w *world) resume() error {
	w.resumes++
	w.finalFailures = 0
	for _, job := range w.jobs {
		if job.Open() && w.rarely(2) {
			w.finish(job)
		}
	}
	if w.rarely(8) {
		w.disturbances++
		w.edit()
	}
	if w.made == "" && w.rarely(4) {
		w.parkAndReturn()
	}
	switch w.pick(10) {
	case 5:
		w.disturbances++
		w.options.VerifyFinal = oneOf(w, "", "slow", "slower")
	case 6, 7:
		w.options.MaxLoop, w.options.MaxTokens = w.options.MaxLoop+1, 0
	case 8:
		w.disturbances++
		w.options.Reviewers = oneOf(w, teams...)
	case 9:
		w.disturbances++
		w.options.Verify = oneOf(w, "", "make", "make more")
	}
	// Going through JSON is the slowest part of a history, so only some resumes do.
	if w.rarely(50) {
		saved, err := json.Marshal(w.state)
		w.state = State{}
		if err := errors.Join(err, json.Unmarshal(saved, &w.state)); err != nil {
			return err
		}
	}
	for _, agent := range []string{"boss", "maker", "a", "b", "c"} {
		if pending := w.state.Pending[agent]; pending.Job != "" && pending.Answer == nil {
			w.tell(JobSeen{w.stored(pending.Job)})
		}
	}
	w.tell(Resumed{Options: w.options, Sequence: w.resumes})
	return nil
}
