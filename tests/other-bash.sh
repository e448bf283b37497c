#!/usr/bin/env bash
# other-bash.sh [BASH] runs the tests of the scripts under that bash; by default under conda-forge's oldest.
set -euo pipefail
cd "$(dirname "$0")/.."

shell=${1:-$PWD/.cache/bash-4.4/bin/bash}
if [ -z "${1:-}" ] && [ ! -x "$shell" ]; then
  micromamba create -q -y -p "$PWD/.cache/bash-4.4" -c conda-forge bash=4.4
fi

# Every script finds its bash on PATH.
first=$(mktemp -d)
trap 'rm -rf "$first"' EXIT
ln -s "$shell" "$first/bash"
if ! "$first/bash" --version; then
  echo "$shell does not run; give the absolute path of a bash" >&2
  exit 2
fi
git grep -l --untracked '\.Wrapper(' -- '*_test.go' ':!tests/agents' ':!tests/soak' | sed 's|\(.*\)/.*|./\1|' | sort -u |
  PATH=$first:$PATH xargs go test -count=1 -parallel 8 -skip '^TestLong|KilledAtEveryStep|LoopScenariosOnHerdr'
