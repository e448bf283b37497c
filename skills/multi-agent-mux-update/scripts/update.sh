#!/usr/bin/env bash
# Updates this installation. In a fresh clone, which has the skills but no binary, it gets the release they came with.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%update.sh}../../lib.sh"
# shellcheck source=skills/multi-agent-mux-update/scripts/fetch.sh
. "$MAM_SKILLS_DIR/multi-agent-mux-update/scripts/fetch.sh"

usage() { echo "Usage: update.sh [DIR] [--from PACKAGE|GIT-URL] [--restart] [--json]"; }

# recorded KEY prints a value of the manifest, which has one key to a line.
recorded() {
  sed -n "s/^ *\"$1\": *\"\(.*\)\".*/\1/p" "$MAM_REAL_ROOT/.agents/mam/install.json" | sed 's/\\\(.\)/\1/g'
}

install_recorded_release() {
  local from=''
  [ ! -f "$MAM_REAL_ROOT/.agents/mam/install.json" ] || from=$(recorded source)
  [ -n "$from" ] || mam_die 1 "no source is recorded; give a package or a git URL with --from"
  case $from in
    /*) [ -e "$from" ] || [ -z "$(recorded upstream)" ] || from=$(recorded upstream) ;;
  esac
  mam_fetch_scratch "$from" "$(recorded commit)"
  mam_run_fetched install ${mam_flags[@]+"${mam_flags[@]}"} "$MAM_REAL_ROOT"
}

mam_parse_arguments "$@"
MAM_REAL_ROOT=${mam_dir:-$MAM_REAL_ROOT}
if [ -x "$MAM_REAL_ROOT/.mam/bin/mam" ]; then
  # Refused at once during another update. mam then takes admission for itself alone.
  mam_update_admit
  mam_update_release
  mam_exec update --from "$mam_from" ${mam_flags[@]+"${mam_flags[@]}"} "$MAM_REAL_ROOT"
elif [ -n "$mam_from" ]; then
  mam_install_from "$mam_from" "$MAM_REAL_ROOT"
else
  install_recorded_release
fi
