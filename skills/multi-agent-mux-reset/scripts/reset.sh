#!/usr/bin/env bash
# Gives the control root's resident agents an empty context: each is purged and created again.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%reset.sh}../../lib.sh"

confirmed=
for argument; do
  case $argument in
    --yes) confirmed=1 ;;
    --json) ;;
    *) mam_exec reset "$@" ;; # --dry-run, --help and wrong usage need no lock
  esac
done

# Before the lock, so that a refusal names every cause and not only the first.
mam_run reset --check

trap mam_release_loop_lock EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
mam_update_admit
mam_acquire_loop_lock reset
mam_update_release

mam_run reset --show "$@"
[ -n "$confirmed" ] || mam_confirm "Delete the targets' conversations for good?"
mam_exec reset --yes "$@"
