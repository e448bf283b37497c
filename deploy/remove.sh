#!/usr/bin/env bash
# Removes MAM from a repository.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%remove.sh}../skills/lib.sh"
# shellcheck source=skills/multi-agent-mux-update/scripts/fetch.sh
. "$MAM_SKILLS_DIR/multi-agent-mux-update/scripts/fetch.sh"

usage() { echo "Usage: remove.sh [DIR] [--purge-state [--yes]] [--json]"; }

mam_parse_arguments "$@"
MAM_REAL_ROOT=${mam_dir:-$PWD}
if mam_find_binary; then
  mam_exec remove ${mam_flags[@]+"${mam_flags[@]}"} "$MAM_REAL_ROOT"
fi
mam_fetch_scratch "${mam_from:-${MAM_SKILLS_DIR%/*}}"
mam_run_fetched remove ${mam_flags[@]+"${mam_flags[@]}"} "$MAM_REAL_ROOT"
