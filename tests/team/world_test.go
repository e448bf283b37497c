package team

import (
	"encoding/json"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

const teamFile = ".mam.yaml"

// pair is a team file that more keys of rev, more agents or a loop section can be appended to.
const pair = `agents:
  - {name: maker, kind: claude, role: creator}
  - name: rev
    kind: custom
    role: reviewer
    command: scripted-agent
`

type world struct {
	*rig.World
	t          *testing.T
	maker, rev *rig.Agent
}

// newWorld has the scripted agent on PATH as claude, and starts nothing.
func newWorld(t *testing.T, file string, options ...rig.Option) world {
	t.Helper()
	t.Parallel()
	w := rig.New(t, options...)
	w.Link("claude", w.ScriptedAgent)
	if file != "" {
		w.Write(teamFile, file)
		w.Commit("Add the team")
	}
	return world{w, t, w.Agent(rig.Spec{Name: "maker"}), w.Agent(rig.Spec{Name: "rev"})}
}

func (w world) up() rig.Result { return w.Mam("up", "--trust").Run() }

func (w world) loop(flags ...string) *rig.Command {
	return w.Mam(append([]string{"loop", "--task", "Do the work."}, flags...)...)
}

// results wants an exit code of `mam up`, and what it did to each member.
func (w world) results(code int, want string) rig.Result {
	w.t.Helper()
	var printed struct {
		Sessions []struct{ Name, Result string }
	}
	ran := w.Mam("up", "--trust", "--json").Run().Exits(code)
	ran.JSON(&printed)
	var got []string
	for _, member := range printed.Sessions {
		got = append(got, member.Name+" "+member.Result)
	}
	assert.Equal(w.t, strings.Join(got, ", "), want, ran)
	return ran
}

// record is the part of a promoted run.json that these tests read.
type record struct {
	Options struct {
		Verify    string
		Exclude   []string
		Reviewers []string
		MaxLoop   int   `json:"max_loop"`
		MaxTokens int   `json:"max_tokens"`
		Timeout   int64 `json:"timeout_ns"`
	}
	Jobs []struct {
		Agent  string
		Tokens *int
	}
	summary string
}

// recordOf reads the record of a run that was given --json.
func (w world) recordOf(ran rig.Result) (run record) {
	w.t.Helper()
	var printed struct{ Reports string }
	ran.JSON(&printed)
	w.Must(json.Unmarshal([]byte(w.Read(printed.Reports+"/run.json")), &run))
	run.summary = w.Read(printed.Reports + "/summary.md")
	return run
}
