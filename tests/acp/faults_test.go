package acp

import (
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"gotest.tools/v3/assert"
)

func TestEachFaultEndsTheJobWithItsCause(t *testing.T) {
	w := newWorld(t)
	w.create("rev", "reviewer", "acp-agent").Run().OK()
	for _, fault := range []struct {
		steps, reason, words string
		code                 int
	}{
		{"error 429", "rate_limit", "code 429", 7},
		{"error -32000", "auth", "Scripted failure", 7},
		{"error -32603", "agent_error", "Scripted failure", 1},
		{"stop end_turn", "no_report", "empty", 1},
		{"say Half an ans; stop max_tokens", "agent_error", "max_tokens", 1},
		{"stop refusal", "agent_error", "refusal", 1},
		{`say NOT; print {"jsonrpc": "2.0", "meth; say PASS`, "agent_error", "not valid JSON-RPC", 1},
		{"say Nearly; exit 3", "agent_exited", "mam resume", 1},
	} {
		// A stray line does no harm to an agent that goes on, and neither does the fault before.
		w.submit("rev", "print Loaded the settings.; say Fine.").Run().OK().Says("Fine.")
		w.submit("rev", fault.steps).Run().Exits(fault.code).Says(fault.words)
		assert.Equal(t, w.lastJob().Reason, fault.reason, fault.steps)
	}
}

func TestProgramThatCannotBeDrivenFailsAtOnce(t *testing.T) {
	w := newWorld(t)
	w.create("a", "reviewer", "acp-agent --protocol 2").Run().Exits(1).Says("speaks version 2")
	w.create("a", "reviewer", "echo Usage: tool FILE; exit 2").Run().Exits(1).Says("Usage: tool", "exit status 2")
	w.create("a", "reviewer", "acp-agent", "--effort", "high").Run().Exits(1).Says("no choice of effort")

	w.Write(w.Bin+"/gemini",
		"#!/bin/sh\n[ \"$1\" = --version ] && echo 0.1.5 && exit\necho Unknown argument >&2\nexit 1\n")
	w.Mam("up", "--trust").Run().Exits(1).Says("Unknown argument", "gemini 0.1.5", "tested with 0.72.0")
	assert.Equal(t, len(w.Sessions()), 0)
}

func TestLongHugeAnswersStayInBoundedMemory(t *testing.T) {
	w := newWorld(t)
	w.create("rev", "reviewer", "acp-agent").Run().OK()
	w.submit("rev", "megabytes 100; say Done.").Run().Exits(1).Says("over the limit of 8 MiB")
	w.submit("rev", "megabytes 6; megabytes 6; megabytes 6; await-cancel").Run().Exits(1).Says("limit of 16 MiB")
	w.submit("rev", "say Fine.").Run().OK()

	host, err := process.NewProcess(int32(w.Session("rev").Pane.PID))
	assert.NilError(t, err)
	memory, err := host.MemoryInfo()
	assert.NilError(t, err)
	peak := max(memory.HWM, memory.RSS) >> 20
	t.Logf("the pane's process took %d MiB at most", peak)
	assert.Assert(t, peak < 200)
}

func TestLongGarbageInPlaceOfAnAnswer(t *testing.T) {
	w := newWorld(t)
	w.create("rev", "reviewer", "acp-agent").Run().OK()
	w.submit("rev", "print Segmentation fault; await-cancel").Run().Exits(1).Says("not of the protocol", "Segmentation")
	w.submit("rev", "say Fine.").Run().OK()
}

func TestLongAgentThatIgnoresACancellationIsStartedAgain(t *testing.T) {
	w := newWorld(t)
	w.create("rev", "reviewer", "acp-agent --store "+w.Tmp).Run().OK()
	w.submit("rev", "hang", "--timeout", "3").Run().Exits(1)
	assert.Equal(t, w.lastJob().Reason, "deadline_timeout")
	w.submit("rev", "recall").Run().OK().Says("This is prompt 2")
}

func TestLongAgentThatNeverAnswersFailsToStart(t *testing.T) {
	w := newWorld(t)
	w.create("rev", "reviewer", "sleep 600").Run().Exits(1).Says("did not answer the ACP request initialize")
}

func TestLongUnknownReleaseThatNeverGetsReadyIsNamed(t *testing.T) {
	w := newWorld(t)
	w.Write(w.Bin+"/grok",
		"#!/bin/sh\n[ \"$1\" = --version ] && echo 9.0.0 && exit\necho A new screen\nexec sleep 600\n")
	w.Mam("up", "--trust").Run().Exits(7).Says("grok 9.0.0", "tested with 1.0.41", "A new screen")
}
