package soak

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

const heatsPerRun = 5

func TestRaces(t *testing.T) {
	eachSeed(t, size{short: 1, per1000: 8}, func(t *testing.T, random *rand.Rand) {
		r := newRace(t, random)
		for range heatsPerRun {
			r.heat()
		}
		if r.Exists(rig.ResetSpecFile) {
			r.Mam("reset", "--yes").Run().OK()
		}
		r.Mam("resume", "--all").Run().OK()
		for _, row := range r.Registry()["sessions"].([]any) {
			if row := row.(rig.Fields); row["status"] == "running" {
				r.Mam("job", "submit", "--agent-session", row["name"].(string), "--prompt", "Work.").Run().OK()
			}
		}
		stopAll(r.World)
	})
}

// race is several people who give commands to one team at the same time.
type race struct {
	*rig.World
	t      *testing.T
	random *rand.Rand
	// agents starts with one outside the control root, which nobody purges.
	agents          []*rig.Agent
	theirs, release string
}

// entrant is one command of a heat.
type entrant struct {
	verb    string
	agent   *rig.Agent
	process *rig.Process
}

func newRace(t *testing.T, random *rand.Rand) *race {
	r := &race{
		World: rig.New(t, rig.On(pick[rig.Mux](random, rig.Tmux{}, rig.Tmux{}, rig.Herdr{}))), t: t, random: random,
	}
	r.theirs, r.release = plantConversation(r.World), r.Dir+"/release"
	binary := r.Read(r.Programs.Mam)
	r.Write(r.release+"/mam", binary)
	r.Write(r.release+"/SHA256SUMS", fmt.Sprintf("%x  mam\n", sha256.Sum256([]byte(binary))))
	r.Write("sub/file", "")
	r.agents = []*rig.Agent{
		r.Create(rig.Spec{Name: "below", Kind: "claude", Onboard: true, Flags: []string{"--workspace", "sub"}}),
		r.Create(rig.Spec{
			Name: "maker", Kind: "claude", Onboard: true, Role: "creator", Jobs: rig.Jobs{"task": "sleep 0.1; default"},
		}),
		r.Agent(rig.Spec{Name: "rev", Kind: pick(random, "claude", "custom"), Onboard: true}),
	}
	return r
}

func (r *race) enter() entrant {
	verb := pick(r.random, "create", "create", "stop", "purge", "resume", "submit", "submit", "update", "reset",
		"reset", "monitor")
	a := pick(r.random, r.agents...)
	if verb == "purge" || verb == "create" {
		a = pick(r.random, r.agents[1:]...)
	}
	return entrant{verb, a, map[string]*rig.Command{
		"create": a.Create(), "stop": a.Stop(), "purge": a.Purge(), "resume": a.Resume(), "submit": a.Submit("Work."),
		"update": r.Mam("update", "--restart", "--from", r.release), "monitor": r.Mam("monitor", "--once"),
		"reset": r.Command(r.Path(".agents/skills/multi-agent-mux-reset/scripts/reset.sh"), "--yes"),
	}[verb].Start()}
}

// heat starts some commands at about the same time, and judges what they have left when all have ended.
func (r *race) heat() {
	before := r.owners()
	var entrants []entrant
	for range 3 + r.random.IntN(3) {
		entrants = append(entrants, r.enter())
		time.Sleep(pick[time.Duration](r.random, 0, 0, 10, 40, 150) * time.Millisecond)
	}
	mayLose := map[string]bool{}
	for _, e := range entrants {
		ended := e.process.Wait()
		r.t.Logf("%s", ended)
		tally.Add("Racing commands exited with", fmt.Sprint(e.verb, " ", ended.Code))
		assert.Assert(r.t, ended.Code == 0 || ended.Code != 2 && ended.Code < 7 && e.verb != "monitor" &&
			strings.Contains(ended.Stderr, "mam: "))
		for _, a := range r.agents[1:] {
			mayLose[a.Name] = mayLose[a.Name] ||
				ended.Code != 6 && (e.verb == "reset" || e.verb == "purge" && e.agent == a)
		}
	}
	r.t.Log("the heat has ended")
	checkState(r.World)
	awaitAgreement(r.World, r.agents)
	after, stored := r.owners(), r.Transcripts()
	for id, owner := range before {
		assert.Assert(r.t, stored[id] != "" || mayLose[owner], "conversation %s of %s was purged", id, owner)
	}
	for id := range stored {
		assert.Assert(r.t, after[id] != "", "conversation %s has outlived its row", id)
	}
	for _, a := range r.agents {
		used, _ := a.Row()["used_conversation_id"].(string)
		assert.Assert(r.t, a.Kind != "claude" || used == "" ||
			stored[used] != "", "conversation %s of %s was purged under it", used, a.Name)
		assert.Assert(r.t, !slices.ContainsFunc(a.Jobs(), func(job rig.Job) bool {
			return job.Status == "pending" || job.Status == "running"
		}))
	}
}

// owners maps each stored conversation that has an owner to its name.
func (r *race) owners() map[string]string {
	owners, stored := map[string]string{r.theirs: "a person"}, r.Transcripts()
	for _, a := range r.agents {
		if id := a.ID(); stored[id] != "" {
			owners[id] = a.Name
		}
	}
	return owners
}
