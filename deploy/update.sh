#!/usr/bin/env bash
# Updates a repository to this copy of MAM, or to the one that --from names.
set -euo pipefail
release=${BASH_SOURCE[0]%update.sh}..
MAM_REAL_ROOT=$PWD exec "$BASH" "$release/skills/multi-agent-mux-update/scripts/update.sh" --from "$release" "$@"
