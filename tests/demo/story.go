package main

import "multi-agent-mux/tests/rig"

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
var cast = []rig.Spec{
	{Name: "creator", Role: "creator", Onboard: true, Jobs: rig.Jobs{
		"implement": rule(`year % 4 == 0 \&\& year % 100 != 0`) + `answer 'Centuries are no longer leap years.'`,
		"fix":       rule(`year % 4 == 0 \&\& year % 100 != 0 || year % 400 == 0`) + `answer 'Every 400th year is a leap year again.'`,
	}},
	{Name: "tester", Onboard: true, Jobs: rig.Jobs{
		"review": `if out=$(./test.sh); then pass "I ran ./test.sh. $out"; else reject "I ran ./test.sh. $out"; fi`,
	}},
	{Name: "reader", Onboard: true, Jobs: rig.Jobs{
		"review": `if grep -q '^+++ b/test.sh' "${BRIEF%/*}/changes.diff"; then reject 'Leave the tests alone.'; else pass 'The tests are untouched.'; fi`,
	}},
}
