package install

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

// The tutorial's agents go by what they are shown. The creator's first check of a name prints nothing, so that the
// first loop takes two rounds.
const (
	tutorialReview = `diff=${BRIEF%/*}/changes.diff
		if grep -q '^+eval' "$diff"; then reject '[FINDING: blocking] farewell.sh:1 eval runs the name as a command.'
		elif grep -q '^+.*|| exit 1' "$diff"; then reject '[FINDING: blocking] greet.sh:1 It fails without a word.'
		else pass; fi`
	tutorialImplement = `
		if grep -q 'Make greet.sh' "$BRIEF"; then printf '%s\n' '[ -n "$1" ] || exit 1' 'echo "Hello, $1!"' >greet.sh
		elif grep -q 'Make farewell.sh' "$BRIEF"; then echo 'printf "Goodbye, %s!\n" "${1:?no name}"' >farewell.sh
		else echo 'Run greet.sh or farewell.sh with a name.' >README.md; fi
		answer 'Done.'`
	tutorialFix = `echo 'echo "Hello, ${1:?no name}!"' >greet.sh; answer 'It now says what is missing.'`
)

func TestLongTheCommandsOfBothTutorialsRunAsWritten(t *testing.T) {
	t.Parallel()
	blocks := commandsOf(t, "docs/tutorial.md")
	assert.DeepEqual(t, commandsOf(t, "docs/tutorial.ko.md"), blocks)

	w := rig.New(t, rig.Bare())
	allowGo(w)
	w.Link("claude", w.ScriptedAgent)
	w.Agent(rig.Spec{Name: "temporary-claude", Jobs: rig.Jobs{"review": tutorialReview}})
	w.Agent(rig.Spec{Name: "checker", Jobs: rig.Jobs{"review": tutorialReview}})
	w.Agent(rig.Spec{Name: "maker", Jobs: rig.Jobs{"implement": tutorialImplement, "fix": tutorialFix}})

	failures := w.Dir + "/failures"
	script := `trap 'echo "$? $BASH_COMMAND" >>` + failures + "' ERR\n" + strings.Join(blocks, "")
	shell, press := w.Command("bash", "-c", script).In(w.Checkout).StartAtKeyboard()
	press("y\n")
	shell.Wait().OK().Says("farewell.sh:1: blocking", "not approved (rejected)", "approved in round 2")
	assert.Equal(t, w.Read(failures), "1 mam review --with claude\n", "only the first review may fail")

	repository := w.Home + "/mam-tutorial"
	assert.Equal(t, w.Git("-C", repository, "log", "--format=%s"), strings.Join([]string{
		"Write a README that shows how to use both scripts", "Make farewell.sh fail when the name is empty",
		"Refuse an empty name", "Describe the team", "Say goodbye", "Greet a person",
	}, "\n"))
	assert.Equal(t, w.Git("-C", repository, "status", "--porcelain"), "?? backlog.md")
}
