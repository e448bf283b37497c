#!/usr/bin/env bash
# Starts the review loop: has the usage checked, takes the loop lock, freezes the skills, and becomes `mam loop`.
# With MAM_LOOP_PY=0, that in turn becomes the frozen shell_loop.sh, which sources this file for its functions.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%run_loop.sh}../../lib.sh"

usage() {
  cat <<'USAGE'
Usage: run_loop.sh [TASK] [FLAG]...
       run_loop.sh wait|stop|note ...

This is `mam loop`, run from a copy of the skills that no agent edits. It takes the same flags and arguments.
With MAM_LOOP_PY=0 it runs the loop that is written in bash, and refuses by name what that one cannot do.

USAGE
  mam_run loop --help
  exit 1
}

# Copies the skills and the brief overrides, so that a creator who edits them cannot change this run.
freeze() {
  local parts=("$MAM_SKILLS_DIR/lib.sh" "$MAM_SKILLS_DIR"/multi-agent-mux-*) tmp=${TMPDIR:-/tmp}
  [ ! -d "$MAM_REAL_ROOT/.agents/mam/briefs" ] || parts+=("$MAM_REAL_ROOT/.agents/mam/briefs")
  [[ $tmp == /* ]] || tmp=$PWD/$tmp
  MAM_FREEZE_DIR=$(mktemp -d "${tmp%/}/mam-loop-freeze.XXXXXX") ||
    mam_die 1 'cannot freeze the skills; set TMPDIR to a writable folder'
  # Whoever takes the lock next removes the copy that this names.
  printf '%s\n' "$MAM_FREEZE_DIR" >"$MAM_REAL_ROOT/.mam/loop-freeze"
  cp -RL ${parts[@]+"${parts[@]}"} "$MAM_FREEZE_DIR" ||
    mam_die 1 'cannot freeze the skills; mend the cause above and run again'
}

# Undoes the freeze and the lock. After exec, mam does.
# shellcheck disable=SC2317
leave() {
  [ -z "${MAM_FREEZE_DIR:-}" ] || rm -rf "$MAM_FREEZE_DIR" "$MAM_REAL_ROOT/.mam/loop-freeze" || true
  mam_release_loop_lock
}

# The shell loop reads reports and changes through the next five functions.

# read_tags FILE prints what tags.awk makes of a report.
read_tags() {
  LC_ALL=C tr '\000' '\001' <"$1" | LC_ALL=C awk -f "$MAM_FREEZE_DIR/multi-agent-mux-loop/scripts/tags.awk"
}

# has_tag_line FILE TAG
has_tag_line() {
  [[ $'\n'$(read_tags "$1")$'\n' == *$'\n'"$2"$'\n'* ]]
}

# extract_tag_values FILE NAME prints each value of the tag once.
extract_tag_values() {
  read_tags "$1" | LC_ALL=C sed -n "s/^\[$2: \(.*\)\]\$/\1/p" | LC_ALL=C sort -u
}

# find_report AGENT KIND prints the path of the agent's latest report of that kind.
find_report() {
  printf '%s\n' "$MAM_REAL_ROOT/.mam/shell-loop/reports/$2-$1.md"
}

# collect_changes FROM TO sets CHANGES_DIFF to the path of the diff, and CHANGES_SUMMARY to a few lines about it.
# shellcheck disable=SC2034
collect_changes() {
  CHANGES_DIFF=$(mam_collect_changes_diff "$1" "$2")
  CHANGES_SUMMARY=$(snapshot describe "$1" "$2" "$CHANGES_DIFF")
}

main() {
  export WORKSPACE_ROOT=$MAM_REAL_ROOT
  export MAM_ENV_FILE=${MAM_ENV_FILE:-$MAM_REAL_ROOT/.mam.env}
  case ${1-} in
    -h | --help) usage ;;
    wait | stop | note) mam_exec loop "$@" ;;
  esac
  # That this is set, even to nothing, has mam exit 1 for wrong usage.
  export MAM_FREEZE_DIR=''
  trap leave EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM

  # One process checks the flags and takes the lock. A run that may be in another working tree takes its own.
  local answer
  mam_require_binary
  mam_open_loop_lock
  answer=$(exec "$MAM_BIN" run-loop --fd 9 --pid $$ check "$@") || exit
  case $answer in
    locked)
      mam_keep_loop_lock
      freeze
      ;;
    unlocked) exec 9<&- ;;
    *) usage ;; # mam has answered with its help.
  esac
  mam_exec loop "$@"
}

[ "${BASH_SOURCE[0]}" != "$0" ] || main "$@"
