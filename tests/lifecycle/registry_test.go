package lifecycle

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// olderRegistry has one row, with neither an instance nor launch settings.
func olderRegistry(w *rig.World, idKey, status string, pid int) *rig.Agent {
	storePersonsConversation(w)
	w.Link("claude", w.ScriptedAgent)
	w.Write(rig.RegistryFile, fmt.Sprintf(`%[1]s_sessions:
- name: old
  agent: claude
  role: creator
  status: %s
  %[1]s_server: mam
  %[3]s: %s
  pane: {pid: %d, cwd: %s}
`, w.Mux.Name(), status, idKey, personsID(w), pid, w.Repo))
	return w.Agent(rig.Spec{Name: "old", Kind: "claude"})
}

func TestOlderRowIsResumedAndPurged(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		key := map[string]string{"tmux": "claude_session_id_own", "herdr": "claude_conversation_id_own"}[w.Mux.Name()]
		a := olderRegistry(w, key, "stopped", 0)
		wantUnchanged(t, w, func() {
			assert.Equal(t, a.Status().Mux+" "+a.Status().Server, w.Mux.Name()+" mam")
			assert.Equal(t, resolve(w, ".", "claude"), personsID(w)+"\n")
		})
		a.Resume().With("MAM_MUX=").Run().OK()
		wantResumed(t, a, personsID(w))
		a.Purge().Run().OK()
		assert.Assert(t, cmp.Len(w.Transcripts(), 0))
		assert.Assert(t, !strings.Contains(w.Read(rig.RegistryFile), personsID(w)))
	})
}

func TestLongOlderRunningRowIsResetOnceItsPIDIsFree(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	stranger := w.Command("sleep", "3600").Start()
	a := olderRegistry(w, "claude_session_id_own", "running", stranger.PID)
	wantUnchanged(t, w, func() {
		a.Purge().Run().Exits(1).Says("may be another program's")
		resetTeam(w).Run().Exits(6).Says("may be another program's")
		monitor(w, "--once").Run().OK().Says("unverifiable")
	})
	assert.Assert(t, stranger.Running())
	end(stranger)

	holder := w.HoldOpen(w.Transcripts()[personsID(w)])
	resetTeam(w).Run().Exits(4)
	end(holder)
	a.Resume().Run().OK() // which gives the row its first instance
	resetTeam(w).Run().OK()
	wantRenewed(t, w, a, personsID(w))
}

func TestLongUnknownKeysSurviveEveryRewriteAsTheyWereWritten(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := resident(w, "maker")
	values := []string{
		"ticket: 0123", "release: 1.10", "since: 2026-01-02", "big: 123456789012345678901234567890", `quoted: "no"`,
		"list: [1, {b: 검토}]",
	}
	content := strings.NewReplacer(
		"    role:", "    "+strings.Join(values,
			"\n    ")+"\n    nothing: null\n    zone: &shared {room: 7}\n    area: *shared\n    role:",
		"      cwd:", "      title: 0x1F\n      cwd:", "      permissions:", "      budget: 1e3\n      permissions:",
	).Replace(w.Read(rig.RegistryFile))
	w.Write(rig.RegistryFile, content+"owner: 1_000\n")

	for _, rewrite := range []*rig.Command{a.Stop(), a.Resume(), resetTeam(w), a.Purge(), a.Create()} {
		rewrite.Run().OK()
		for _, value := range append(values, "nothing: null", "zone: {room: 7}", "area: {room: 7}", "title: 0x1F",
			"budget: 1e3", "owner: 1_000") {
			assert.Assert(t, cmp.Contains(w.Read(rig.RegistryFile), value+"\n"))
		}
	}
	w.Write(rig.RegistryFile, content+"circle: &self [*self]\n")
	w.Mam("status").Run().Exits(1).Says("is damaged")
}

func TestLongTwentyCreatesAndStopsAtOnceWithOneKilled(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	var agents []*rig.Agent
	var commands []*rig.Command
	for i := range 20 {
		spec := rig.Spec{Name: fmt.Sprint("rev-", i)}
		if i == 0 { // never ready before the kill
			spec.Kind, spec.Script.Start = "claude", "await killed"
		}
		a := w.Agent(spec)
		command := a.Create()
		if i%2 == 1 {
			command.Run().OK()
			command = a.Stop()
		}
		agents, commands = append(agents, a), append(commands, command)
	}
	writes, stop := watchWrites(w)
	defer stop()
	var processes []*rig.Process
	for _, command := range commands {
		processes = append(processes, command.Start())
		if len(processes) == 1 {
			go func(first *rig.Process) { // the temporary file is there before the registry is replaced
				<-writes
				first.Signal(syscall.SIGKILL)
			}(processes[0])
		}
	}
	processes[0].Wait().Exits(-1)
	w.Signal("killed")
	for i, process := range processes[1:] {
		process.Wait().OK()
		assert.Equal(t, agents[i+1].Row()["status"], []any{"stopped", "running"}[i%2])
	}

	w.Until("the registry matches the panes", func() bool {
		monitor(w, "--once").Run().OK()
		running, live := 0, 0
		for _, a := range agents {
			if live += len(a.Live()); a.Row()["status"] == "running" {
				running++
			}
		}
		return running == live && running == len(w.Mux.Panes(w))
	})
}
