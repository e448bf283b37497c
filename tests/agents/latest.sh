#!/usr/bin/env bash
# Runs the agent contract on each CLI's newest release, and prints a table. It fails if any release does.
# Its arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/../.."

# A folder of their own keeps the newest releases from replacing the pinned ones.
export MAM_TEST_AGENTS_DIR=${MAM_TEST_AGENTS_DIR:-$PWD/.cache/agents}/latest
tests/agents/install.sh --latest >/dev/null

log=$MAM_TEST_AGENTS_DIR/contract.log
status=0
go test -count=1 -v -timeout 40m -tags agents -run '^TestContract$' "$@" ./tests/agents | tee "$log" || status=1

row='%-10s  %-10s  %-10s  %s\n'
echo
# shellcheck disable=SC2059 # the format is the same for each row
{
  printf "$row" CLI PINNED NEWEST CONTRACT
  while read -r name pinned newest; do
    result=$(sed -n "s|^ *--- \([A-Z]*\): TestContract/$name (.*|\1|p" "$log")
    printf "$row" "$name" "$pinned" "$newest" "${result:-not run}"
  done <"$MAM_TEST_AGENTS_DIR/versions"
}
exit "$status"
