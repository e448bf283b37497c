#!/usr/bin/env bash
# Removes MAM from a repository, or with --user the install for all of them.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%remove.sh}../skills/lib.sh"
# shellcheck source=skills/multi-agent-mux-update/scripts/fetch.sh
. "$MAM_SKILLS_DIR/multi-agent-mux-update/scripts/fetch.sh"

usage() { echo "Usage: remove.sh [DIR | --user] [--purge-state [--yes]] [--json]"; }

mam_parse_arguments "$@"
MAM_REAL_ROOT=${mam_dir:-$PWD}
if [ -n "$mam_user" ]; then
  MAM_BIN=${HOME:-}/.local/bin/mam
else
  mam_find_binary || MAM_BIN=
fi
if "$MAM_BIN" remove --help >/dev/null 2>&1; then
  exec "$MAM_BIN" remove ${mam_flags[@]+"${mam_flags[@]}"} "${mam_user:-$MAM_REAL_ROOT}"
fi
mam_make_scratch
mam_fetch "${mam_from:-${MAM_SKILLS_DIR%/*}}" "$mam_scratch"
mam_run_fetched remove ${mam_flags[@]+"${mam_flags[@]}"} "${mam_user:-$MAM_REAL_ROOT}"
