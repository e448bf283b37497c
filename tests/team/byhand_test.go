package team

import (
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

func TestTheManualsResetByHandEmptiesEachContext(t *testing.T) {
	w := newWorld(t, "agents:\n  - {name: critic, kind: claude, role: reviewer}\n")
	w.Link("mam", w.Programs.Mam)
	agents := []*rig.Agent{
		w.Agent(rig.Spec{Name: "critic"}), w.Create(rig.Spec{Name: "helper", Kind: "claude", Onboard: true}),
	}
	w.up().OK()
	_, section, _ := strings.Cut(w.Read(w.Checkout+"/docs/reset.md"), "### A reset by hand\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := regexp.MustCompile("(?ms)^```sh\n(.*?)^```$").FindAllStringSubmatch(section, -1)
	assert.Equal(t, len(blocks), len(agents))
	for i, agent := range agents {
		agent.Submit("Work.").Run().OK()
		old := agent.ID()
		assert.Assert(t, w.Transcripts()[old] != "")
		w.Command("bash", "-ec", blocks[i][1]).Run().OK()
		agent.Submit("Work.").Run().OK()
		assert.Check(t, agent.ID() != old && agent.Status().Status == "running")
		assert.Check(t, w.Transcripts()[old] == "" && w.Transcripts()[agent.ID()] != "")
	}
	again := agents[1].Job(3)
	assert.Equal(t, again.Kind+" "+again.Status, "onboard completed", "`mam create` onboards it again")
}
