package lifecycle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// lateID has agy's screen, log and files. It names a new conversation only once the gate NAME.show is there,
// and takes that gate away.
const lateID = `#!/bin/sh
log=$2 gate=$TMPDIR/$MAM_SESSION.show store=$HOME/.gemini/antigravity-cli/conversations
note() { echo "I0101 00:00:00.0 1 a.go:1] $1 conversation $2" >>"$log"; }
mkdir -p "$store"
echo "$MAM_SESSION" >>"$TMPDIR/launches"
if [ "$3" = --conversation ]; then
	note Streaming "$4"
else
	id=$(od -An -N6 -tx1 /dev/urandom | tr -d ' \n' | sed 's/^/00000000-0000-4000-8000-/')
	echo "$MAM_SESSION" >"$store/$id.db"
	(until [ -e "$gate" ]; do sleep 0.1; done; note Created "$id"; note Streaming "$id"; rm "$gate") &
fi
stty -echo
printf '────────\n> \n────────\n? for shortcuts\n'
while read -r first _ job _ brief _ && [ "$first" != /quit ]; do
	echo Ready. >"${brief%/*}/report.md" && "$MAM_BIN" job done "${job%:}" >/dev/null 2>&1
done
`

func discovered(w *rig.World, name string) *rig.Agent {
	w.T.Helper()
	w.Write(w.Bin+"/late-id", lateID)
	return w.Create(rig.Spec{Name: name, Kind: "agy", Role: "creator", Flags: []string{"--command", "late-id"}})
}

func showID(w *rig.World, a *rig.Agent) {
	w.T.Helper()
	gate := w.Tmp + "/" + a.Name + ".show"
	w.Write(gate, "")
	w.Until(a.Name+" names its conversation", func() bool { return !w.Exists(gate) })
}

// databases lists the conversations of discovered agents, by their files.
func databases(w *rig.World) []string {
	files, _ := filepath.Glob(w.Home + "/.gemini/antigravity-cli/conversations/*.db")
	return files
}

func idOf(database string) string { return strings.TrimSuffix(filepath.Base(database), ".db") }

func TestLongIDThatIsNotRecordedYetGivesExit5AndARerunOnlyChecks(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Setenv("MAM_ID_ORDER_WAIT_S", "0.2")
	a := discovered(w, "maker")
	showID(w, a)
	old := idOf(databases(w)[0])

	first := resetTeam(w).Run().Exits(5).Says("not recorded yet")

	assert.Assert(t, cmp.Regexp(`maker +agy +`+old+` +- +no +no`, first.Stdout))
	created := databases(w)
	assert.Assert(t, len(created) == 1 && idOf(created[0]) != old)
	wantUnchanged(t, w, func() { resetTeam(w).Run().Exits(5) })
	waiting := resetTeam(w).With("MAM_ID_ORDER_WAIT_S=600").Start()
	waiting.Prints("waiting for its conversation ID")
	showID(w, a)
	waiting.Wait().OK()
	assert.Equal(t, a.ID(), idOf(created[0]))
	assert.DeepEqual(t, databases(w), created)
	assert.Equal(t, w.Read(w.Tmp+"/launches"), "maker\nmaker\n")
	assert.Assert(t, !w.Exists(rig.ResetSpecFile))
}

func TestLongAgentWhoseIDOnlyTheStopConfirmedIsPurgedAfterARefusalAndAResume(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := discovered(w, "maker")
	showID(w, a)
	database := databases(w)[0]
	assert.Equal(t, a.ID(), "")
	holder := w.HoldOpen(database)

	resetTeam(w).Run().Exits(4)
	assert.Equal(t, specEntries(w)[0]["previous_id"], idOf(database))
	end(holder)
	// A process that has no file of the conversation open is known by its command line.
	holder = w.Command("sh", "-c", "while sleep 0.1; do :; done", "--conversation", idOf(database)).Start()
	resetTeam(w).Run().Exits(4).Says("--conversation " + idOf(database))
	end(holder)
	a.Resume().Run().OK()
	assert.Equal(t, a.Status().Status+" "+a.ID(), "running "+idOf(database))
	w.Write(w.Tmp+"/maker.show", "")
	resetTeam(w).Run().OK().Says("maker: purging")

	_, err := os.Stat(database)
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.Assert(t, cmp.Len(databases(w), 1))
	assert.Equal(t, a.ID(), idOf(databases(w)[0]))
}
