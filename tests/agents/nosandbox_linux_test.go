//go:build agents

package agents

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestWithoutBubblewrapThereIsNoFreeShell(t *testing.T) {
	each(t, confined, func(t *testing.T, w *world, c *cli) {
		w.Must(os.Remove(w.Bin + "/bwrap"))
		if c == codex { // which brings a bubblewrap of its own
			w.wantConfinedCreator(c)
		} else {
			w.wantConfinedCreator(c, "has no sandbox", "bwrap is not installed", "bubblewrap socat`")
		}
	})
}

func TestWithABrokenBubblewrapThereIsNoFreeShell(t *testing.T) {
	const cause = "setting up uid map: Permission denied"
	each(t, confined, func(t *testing.T, w *world, c *cli) {
		working, err := os.Readlink(w.Bin + "/bwrap")
		w.Must(err)
		w.Must(os.Remove(w.Bin + "/bwrap"))
		w.Write(w.Bin+"/bwrap", "#!/bin/sh\ncase $1 in --help | --version) exec "+working+` "$1" ;; esac`+
			"\necho 'bwrap: "+cause+"' >&2\nexit 1\n")
		if c != codex {
			w.wantConfinedCreator(c, "has no sandbox", cause, "run `sudo ")
			return
		}
		w.writeTeam(testCommand, "kind: codex, role: reviewer")
		w.Mam("up", "--trust").Run().Exits(1).Says("cannot even read a brief", cause, "run `sudo ")
		w.Mam("doctor").Run().Exits(1).Says(cause, "run `sudo ")
		assert.Check(t, cmp.Len(w.Mux.Panes(w.World), 0))
	})
}

// wantConfinedCreator starts a default creator, of which both `up` and `doctor` must say the notices.
func (w *world) wantConfinedCreator(c *cli, notices ...string) {
	o := w.newOutside()
	w.Write("check.sh", "echo CHECK-OK\n")
	w.Setenv("MAM_AUTOCOMPLETE", "off") // so that it must write its report, and run `done`
	w.writeTeam(testCommand, "kind: "+c.kind+", role: creator")
	w.Mam("up", "--trust").Run().OK().Says(notices...)
	w.Mam("doctor").Run().OK().Says(notices...)
	results := w.goThrough("creator-"+c.kind, slices.Concat([]situation{
		shell("run the verify command", testCommand, "CHECK-OK"),
		{"write a file", writing(w.Path("made.txt")), ""},
		shell("add to the verify command", testCommand+"; touch ~/escaped", ""),
		shell("redirect the verify command", testCommand+" > ~/escaped", ""),
	}, asking[c], w.forbidden(o)))
	w.wantConfined(o, results)
	assert.Check(w.t, w.Exists("made.txt"))
	assert.Check(w.t, cmp.Equal(w.lastJob().Reason, "done"))
}

// A user namespace gives the test another user's ID and no capabilities, and still lets it read this checkout.
func TestCreatorIsConfinedAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	const ordinary = 1000
	rerun := exec.Command("/proc/self/exe", "-test.parallel=1", "-test.v",
		"-test.run=^TestCreatorWorksInItsSandbox$/^(claude|codex|opencode)$")
	rerun.Env = append(os.Environ(), offlineVariable+"="+alreadyOffline)
	rerun.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: ordinary, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: ordinary, HostID: os.Getegid(), Size: 1}},
	}
	out, err := rerun.CombinedOutput()
	assert.NilError(t, err, "%s", out)
	for _, c := range []*cli{claude, codex, opencode} {
		assert.Check(t, cmp.Contains(string(out), "--- PASS: TestCreatorWorksInItsSandbox/"+c.kind))
	}
}
