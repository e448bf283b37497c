package loop

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Mode says which phases a run has.
type Mode string

// The modes.
const (
	Full Mode = "loop"
	// ReviewOnly judges a tree that has no creator.
	ReviewOnly Mode = "review"
	// PlanOnly ends with the plan.
	PlanOnly Mode = "discuss"
)

// Options are what a run was asked to do. A new option is one field here and one row in OptionTable.
type Options struct {
	Mode      Mode     `json:"mode"`
	Task      string   `json:"task"`
	Creator   string   `json:"creator,omitempty"`
	Planner   string   `json:"planner,omitempty"`
	Reviewers []string `json:"reviewers"`
	// Dir is the working tree: the creator's, where there is one.
	Dir         string `json:"dir"`
	Plan        bool   `json:"plan,omitempty"`
	PlanTalk    int    `json:"plan_talk"`
	ApprovePlan bool   `json:"approve_plan,omitempty"`
	MaxLoop     int    `json:"max_loop"`
	MaxRebut    int    `json:"max_rebut"`
	// MaxRebutTotal is nil where only MaxRebut limits the disputes.
	MaxRebutTotal *int          `json:"max_rebut_total,omitempty"`
	MaxTokens     int64         `json:"max_tokens,omitempty"`
	Verify        string        `json:"verify,omitempty"`
	VerifyFinal   string        `json:"verify_final,omitempty"`
	VerifyTimeout time.Duration `json:"verify_timeout_ns,omitempty"`
	Exclude       []string      `json:"exclude,omitempty"`
	Timeout       time.Duration `json:"timeout_ns"`
	IdleTimeout   time.Duration `json:"idle_timeout_ns,omitempty"`
	WaitLimit     time.Duration `json:"wait_limit_ns,omitempty"`
	Cleanup       bool          `json:"cleanup,omitempty"`
	Commit        bool          `json:"commit,omitempty"`
	Steps         bool          `json:"steps,omitempty"`
	// Worktree is the branch of a run that has a working tree of its own.
	Worktree string `json:"worktree,omitempty"`
	// Owner is set for a run that has agents of its own. It ends their names, after an @.
	Owner string `json:"owner,omitempty"`
	// Backlog is the file with the run's task, and SetupFiles are those that the set-up command has left behind.
	// Their paths count from Dir.
	Backlog    string   `json:"backlog,omitempty"`
	SetupFiles []string `json:"setup_files,omitempty"`
	// Focus says what an agent is to attend to most, by its name.
	Focus map[string]string `json:"focus,omitempty"`
	// Fallbacks says who stands in for an agent, by its name.
	Fallbacks map[string]Fallback `json:"fallbacks,omitempty"`
	// Checkout is the temporary checkout of a review that judges a revision of Dir's repository.
	Checkout string `json:"checkout,omitempty"`
	// GuidanceHash identifies the kept notes and the user's own briefs that the run began with.
	GuidanceHash string `json:"guidance_hash,omitempty"`
	// RulesHash and PlanHash identify the rules files and the user's own plan that the run began with.
	RulesHash string `json:"rules_hash,omitempty"`
	PlanHash  string `json:"plan_hash,omitempty"`
	// Parent is a job that the run's jobs end with.
	Parent string `json:"parent,omitempty"`
}

// Folder is where the files under review are.
func (o Options) Folder() string { return cmp.Or(o.Checkout, o.Dir) }

// VerifyCommand is a command that an approval needs, with the name of the option that gives it.
type VerifyCommand struct{ Option, Command string }

// VerifyCommands lists those that are set, in the order in which they run.
func (o Options) VerifyCommands() []VerifyCommand {
	return slices.DeleteFunc([]VerifyCommand{{"verify", o.Verify}, {"verify-final", o.VerifyFinal}},
		func(verify VerifyCommand) bool { return verify.Command == "" })
}

// Rule is a file of the project's rules, as it was when a run began.
type Rule struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// OptionTable defines each option once, for the flags, the team file, the trust prompt, a resume and the manual.
var OptionTable = []Option{
	{
		Name: "creator", Alias: "target-agent", In: ShellLoop, Fixed: true,
		Help: "the `NAME` of the agent that implements", Otherwise: "the only one in this working tree",
		Field: func(o *Options) any { return &o.Creator },
	},
	{
		Name: "plan", In: ShellLoop, Fixed: true,
		Help:  "have the planner plan first",
		Field: func(o *Options) any { return &o.Plan },
	},
	{
		Name: "plan-talk", In: TeamFile | ShellLoop, Default: "1",
		Help:  "have the creator criticise the plan `N` times",
		Field: func(o *Options) any { return &o.PlanTalk },
	},
	{
		Name: "planner", In: ShellLoop, Fixed: true,
		Help: "the `NAME` of the agent that plans and settles disputes", Otherwise: "the only running planner",
		Field: func(o *Options) any { return &o.Planner },
	},
	{
		Name: "approve-plan", Fixed: true,
		Help:  "show the plan and ask before any work; without a terminal, exit 3, and take --resume as a yes",
		Field: func(o *Options) any { return &o.ApprovePlan },
	},
	{
		Name: "max-loop", In: TeamFile | ShellLoop, Default: "3", Least: 1,
		Help:  "allow at most `N` rounds of review",
		Field: func(o *Options) any { return &o.MaxLoop },
	},
	{
		Name: "max-rebut", In: TeamFile | ShellLoop, Default: "1",
		Help:  "let the creator contest objections at most `N` times in a round",
		Field: func(o *Options) any { return &o.MaxRebut },
	},
	{
		Name: "max-rebut-total", In: TeamFile | ShellLoop,
		Help: "allow at most `N` disputes in the run", Otherwise: "only --max-rebut limits them",
		Field: func(o *Options) any { return &o.MaxRebutTotal },
	},
	{
		Name: "max-tokens", In: TeamFile,
		Help: "stop once the agents have used `N` tokens; --resume goes on", Otherwise: "no limit",
		Field: func(o *Options) any { return &o.MaxTokens },
	},
	{
		Name: "verify", In: TeamFile | Review | ShellLoop,
		Help:  "`CMD`, such as your tests, must pass before anyone reviews",
		Field: func(o *Options) any { return &o.Verify },
	},
	{
		Name: "verify-final", In: TeamFile | Review,
		Help:  "`CMD`, such as a slow test suite, runs once the reviewers have passed, and must pass too",
		Field: func(o *Options) any { return &o.VerifyFinal },
	},
	{
		Name: "verify-timeout", In: TeamFile | Review | ShellLoop, Least: 1,
		Help: "give each verify command at most `SECONDS`", Otherwise: "as --timeout",
		Field: func(o *Options) any { return &o.VerifyTimeout },
	},
	{
		Name: "exclude", In: TeamFile | Review | ShellLoop,
		Help:  "leave untracked files that match `GLOB` out of the change",
		Field: func(o *Options) any { return &o.Exclude },
	},
	{
		Name: "timeout", In: TeamFile | Review | ShellLoop, Default: "3600", Least: 1,
		Help:  "give each agent at most `SECONDS` for one job",
		Field: func(o *Options) any { return &o.Timeout },
	},
	{
		Name: "wait-limit", In: TeamFile | Review,
		Help:  "wait up to `DURATION` for a usage limit to lift, or for a vendor's trouble to pass",
		Field: func(o *Options) any { return &o.WaitLimit },
	},
	{
		Name: "commit", Fixed: true,
		Help:  "commit the approved change on the current branch; nothing may be uncommitted at the start",
		Field: func(o *Options) any { return &o.Commit },
	},
	{
		Name: "steps", Fixed: true,
		Help:  "review and commit each step of the plan, and then review the whole",
		Field: func(o *Options) any { return &o.Steps },
	},
	{
		Name: "worktree", Fixed: true,
		Help:  "work and commit in a worktree of `BRANCH`, with agents of its own",
		Field: func(o *Options) any { return &o.Worktree },
	},
	{
		Name: "cleanup", In: Review | ShellLoop,
		Help:  "remove an approved run's job folders",
		Field: func(o *Options) any { return &o.Cleanup },
	},
}

// DefaultOptions are those of a run with no flag but its task.
func DefaultOptions() Options {
	defaults := Settings{}
	for _, option := range OptionTable {
		if option.Default != "" {
			defaults[option.Name] = []string{option.Default}
		}
	}
	return defaults.Over(Options{Mode: Full})
}

// OwnName is the name of the run's own agent that is modelled on an agent of the team.
func (o Options) OwnName(name string) string {
	if o.Owner == "" || name == "" {
		return name
	}
	return o.TeamName(name) + "@" + o.Owner
}

// TeamName is the opposite of OwnName.
func (o Options) TeamName(name string) string {
	if o.Owner == "" {
		return name
	}
	return strings.TrimSuffix(name, "@"+o.Owner)
}
