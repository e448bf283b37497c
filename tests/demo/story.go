package main

import (
	"fmt"

	"multi-agent-mux/tests/rig"
)

const task = "leap.sh takes 1900 for a leap year. Fix it."

const buggy = `#!/bin/sh
# Says whether a year is a leap year.
year=$1
if [ $((year % 4 == 0)) = 1 ]; then echo leap; else echo common; fi
`

const tests = `#!/bin/sh
failed=0
for case in 2023:common 2024:leap 1900:common 2000:leap; do
  year=${case%:*} want=${case#*:}
  got=$(./leap.sh "$year")
  [ "$got" = "$want" ] || { echo "FAIL: $year is a $want year, but leap.sh says $got"; failed=1; }
done
[ $failed = 0 ] && echo "ok: 4 tests pass"
`

// rule is the snippet that puts a new rule into leap.sh.
func rule(expression string) string {
	return `fixed=$(sed 's/((.*)) = 1/((` + expression + `)) = 1/' leap.sh) && printf '%s\n' "$fixed" >leap.sh; `
}

// The reviewers' verdicts are not fixed in advance: each checks the tree that it is shown.
// Where someone is watching, PACE is a second, and the agents take long enough for the live view to be read.
var cast = []rig.Spec{
	{Name: "creator", Role: "creator", Onboard: true, Jobs: rig.Jobs{
		"implement": think(3) + rule(`year % 4 == 0 \&\& year % 100 != 0`) +
			`answer 'Centuries are no longer leap years.'`,
		"fix": think(2) + rule(`year % 4 == 0 \&\& year % 100 != 0 || year % 400 == 0`) +
			`answer 'Every 400th year is a leap year again.' ` +
			`'No new test is needed: test.sh has the case 1900:common.' '[REBUT: reader]'`,
	}},
	{Name: "tester", Onboard: true, Jobs: rig.Jobs{
		"review": think(3) + `if out=$(./test.sh); then pass "I ran ./test.sh. $out"; ` +
			`else reject "I ran ./test.sh. $out"; fi`,
	}},
	{Name: "reader", Onboard: true, Jobs: rig.Jobs{
		"review#1": think(2) + `if grep -q '^+.*1900' "${BRIEF%/*}/changes.diff"; then pass; ` +
			`else reject 'The change adds no test for 1900.'; fi`,
		"adjudicate": think(2) +
			`if grep -q 1900 test.sh; then answer 'So it has.' '[ADJUDICATION: SUSTAINED]'; else default; fi`,
		"review": think(1) + `if grep -q '^+++ b/test.sh' "${BRIEF%/*}/changes.diff"; ` +
			`then reject 'Leave the tests alone.'; else pass 'The tests are untouched.'; fi`,
	}},
}

const backlog = `- Test the year 2100 too.
- Make leap.sh shorter.
- Explain the rule in the README.
`

// backlogJobs are the agents' jobs for the backlog, by role. The shorter leap.sh is wrong, and the tests show it.
var backlogJobs = map[string]rig.Jobs{
	"creator": {"implement": think(1) + `if grep -q 2100 "$BRIEF"; then
		more=$(sed 's/ 2000:leap/& 2100:common/; s/4 tests/5 tests/' test.sh) && printf '%s\n' "$more" >test.sh
	elif grep -q shorter "$BRIEF"; then ` + rule(`year % 4 == 0`) + `
	else echo 'A century is a leap year only every 400 years.' >>README.md
	fi; answer Done.`},
	"reviewer": {"review": think(1) + `if out=$(./test.sh); then pass "$out"; else reject "$out"; fi`},
}

func think(paces int) string { return fmt.Sprintf("sleep $((%d * ${PACE:-0})); ", paces) }
