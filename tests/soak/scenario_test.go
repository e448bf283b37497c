package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/tests/rig"
)

// scenario is all that a seed decides about a loop run.
type scenario struct {
	mux     rig.Mux
	wrapper bool
	team    []rig.Spec
	flags   []string
	// verify is a call of the function in turns.sh, or empty.
	verify string
	// timed is set where an agent may never answer. In any other run a job has an hour, so a lost one shows as a hang.
	timed bool
	// stubborn is set where a reviewer never passes.
	stubborn bool
	strikes  []strike
}

// strike is a fault that hits one attempt at the run, a moment after the runner has printed some lines.
type strike struct {
	blow         string
	lines        int
	delay, pause time.Duration
	victim       int
	// edit has the person change the tree before resuming.
	edit bool
}

// words are what an agent may answer to each kind of job. After its scripted jobs it gives the first.
var words = map[string]map[string]string{
	"planner": {"plan": "plan", "refine": "plan", "arbitrate": "reviewer creator"},
	"creator": {"critique": "critique", "implement": "edit edit add add commit nothing",
		"fix": "edit add commit rebut rebut rebut rebut-and-edit nothing"},
	"reviewer": {"review": "pass pass pass reject reject escalate", "adjudicate": "overrule sustain"},
}

// The manners of turns.sh.
var (
	manners = strings.Fields(`slow slow silent mute late dying dying-unfinished dying-finished failing echoing ` +
		`quoting twice twice
		meddling meddling-after-looking meddling-afterwards`)
	mannersOf = map[string][]string{
		"claude":   {"forgetful", "forgetful", "forgetful", "forgetful", "limited"},
		"reviewer": {"forging", "forging", "forging"},
		"creator":  {"asking"}, "planner": {"asking"},
	}
)

const scriptedJobs = 2

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func drawScenario(random *rand.Rand) scenario {
	s := scenario{
		mux: pick[rig.Mux](random, rig.Tmux{}, rig.Tmux{}, rig.Herdr{}), wrapper: random.IntN(8) == 0,
		timed: random.IntN(5) == 0,
		flags: []string{"--max-loop", pick(random, "1", "2", "3"), "--max-rebut", pick(random, "0", "1", "1", "2")},
	}
	if random.IntN(2) == 0 {
		s.enrol(random, "planner", "planner")
		s.flags = append(s.flags, pick(random, nil, []string{"--plan"}, []string{"--plan", "--plan-talk", "0"})...)
	}
	s.enrol(random, "maker", "creator")
	for i := range pick(random, 1, 2, 2, 2, 3) {
		s.enrol(random, fmt.Sprint("rev", i+1), "reviewer")
	}
	if s.stubborn = random.IntN(12) == 0; s.stubborn {
		jobs := s.team[len(s.team)-1].Jobs
		for key, turn := range jobs {
			jobs[key] = strings.NewReplacer("turn pass", "turn reject", "turn sustain", "turn overrule").Replace(turn)
		}
	}
	if random.IntN(3) == 0 {
		s.verify = fmt.Sprint("verify ", pick(random, 0, 0, 1, 2), " ", pick(random, 0, 0, 0, 1, 2))
	}
	for range pick(random, 0, 1, 1, 2, 2, 3) {
		s.strikes = append(s.strikes, strike{
			blow: pick(random, blows...), lines: random.IntN(8), victim: random.IntN(len(s.team)),
			edit:  random.IntN(6) == 0,
			delay: time.Duration(random.Int64N(int64(pick[time.Duration](random, 5, 20, 80) * time.Millisecond))),
			pause: pick(random, 0, 0, 300*time.Millisecond),
		})
	}
	return s
}

func (s *scenario) enrol(random *rand.Rand, name, role string) {
	spec := rig.Spec{Name: name, Role: role, Kind: pick(random, "custom", "claude"), Jobs: rig.Jobs{}}
	spec.Script.PutsBack = random.IntN(2) == 0
	possible := slices.DeleteFunc(slices.Concat(manners, mannersOf[spec.Kind], mannersOf[role]),
		func(manner string) bool {
			return !s.timed && (manner == "late" || spec.Kind == "custom" && (manner == "silent" || manner == "mute"))
		})
	for _, kind := range strings.Fields("plan critique refine implement review fix adjudicate arbitrate") {
		answers := strings.Fields(words[role][kind])
		if len(answers) == 0 {
			continue
		}
		spec.Jobs[kind] = "turn " + answers[0] + " prompt"
		for n := range scriptedJobs {
			spec.Jobs[fmt.Sprint(kind, "#", n+1)] = "turn " + pick(random, answers...) + " " + pick(random, "prompt",
				"prompt", pick(random, possible...))
		}
	}
	s.team = append(s.team, spec)
}
