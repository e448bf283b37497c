#!/usr/bin/env bash
# Starts the review loop: checks the usage, takes the loop lock, freezes the skills, and becomes `mam loop`.
# With MAM_LOOP_PY=0 it runs the frozen shell_loop.sh instead.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%run_loop.sh}../../lib.sh"

usage() {
  cat <<'USAGE'
Usage: run_loop.sh --task TEXT [--creator NAME] [--reviewer NAME[,NAME]]... [--all-reviewer]
         [--plan] [--plan-talk N] [--planner NAME] [--max-loop N] [--max-rebut N] [--max-rebut-total N]
         [--cleanup] [--verbose]
       run_loop.sh wait [--timeout S] | stop | note TEXT

Not with the shell loop (MAM_LOOP_PY=0):
         [--task-file FILE] [--verify CMD] [--exclude GLOB]... [--timeout S] [--wait-limit DURATION]
         [--resume] [--fresh] [--note TEXT] [--approve-plan] [--max-tokens N] [--detach] [--json]

One agent implements the task and the others review it. Exit 0 means that the tree on disk is approved.
`mam loop --help` explains each flag.
USAGE
  exit 1
}

wrong_usage() { mam_die 1 "$1; see run_loop.sh --help"; }

# Sets the shell loop's options, and lists in go_flags those that only `mam loop` has.
read_options() {
  task='' creator='' planner='' reviewers='' all_reviewers='' plan='' cleanup='' verbose='' go_flags=''
  plan_talk=1 max_loop=3 max_rebut=1 max_rebut_total=''
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) usage ;;
      --plan) plan=1 ;;
      --all-reviewer) all_reviewers=1 ;;
      --cleanup) cleanup=1 ;;
      --verbose) verbose=1 ;;
      --resume | --fresh | --approve-plan | --detach | --json) go_flags="$go_flags $1" ;;
      --*=*) read_value "${1%%=*}" "${1#*=}" ;;
      *) read_value "$1" ${2+"$2"} && shift ;;
    esac
    shift
  done
  case "$go_flags " in
    *' --task-file '* | *' --resume '*) ;;
    *) [[ $task == *[![:space:]]* ]] || wrong_usage 'the task is missing or empty; give it with --task' ;;
  esac
}

# read_value FLAG [VALUE]
read_value() {
  case $1 in
    --task) task=${2-} ;;
    --creator | --target-agent) creator=${2-} ;;
    --planner) planner=${2-} ;;
    --reviewer) [[ ${2-} == *[!,\ ]* ]] || wrong_usage '--reviewer names nobody'; reviewers="$reviewers,$2" ;;
    --plan-talk) read_count plan_talk 0 "$@" ;;
    --max-loop) read_count max_loop 1 "$@" ;;
    --max-rebut) read_count max_rebut 0 "$@" ;;
    --max-rebut-total) read_count max_rebut_total 0 "$@" ;;
    --task-file | --verify | --exclude | --timeout | --wait-limit | --max-tokens | --note) go_flags="$go_flags $1" ;;
    *) wrong_usage "$(printf 'unknown flag or stray argument %q' "$1")" ;;
  esac
  [ $# -eq 2 ] || wrong_usage "$1 needs a value"
}

# read_count VARIABLE LEAST FLAG [VALUE]
read_count() {
  [[ ${4-} =~ ^(0|[1-9][0-9]{0,8})$ && $4 -ge $2 ]] || wrong_usage "$3 needs a whole number from $2 up"
  printf -v "$1" %s "$4"
}

# Reads the options again, after those of .mam.yaml. mam refuses a file that asks for more than the shell loop has.
read_team_file() {
  local defaults flags
  defaults=$(mam_run shell-loop-defaults) || exit
  { read -r -a flags; read -r team_reviewers || team_reviewers=''; } <<<"$defaults"
  read_options ${flags[@]+"${flags[@]}"} "$@"
}

# Copies the skills and the brief overrides, so that a creator who edits them cannot change this run.
freeze() {
  local parts=("$MAM_SKILLS_DIR/lib.sh" "$MAM_SKILLS_DIR"/multi-agent-mux-*) tmp=${TMPDIR:-/tmp}
  [ ! -d "$MAM_REAL_ROOT/.agents/mam/briefs" ] || parts+=("$MAM_REAL_ROOT/.agents/mam/briefs")
  [[ $tmp == /* ]] || tmp=$PWD/$tmp
  MAM_FREEZE_DIR=$(mktemp -d "${tmp%/}/mam-loop-freeze.XXXXXX") || mam_die 1 "cannot freeze the skills; set TMPDIR to a writable folder"
  export MAM_FREEZE_DIR
  # Whoever takes the lock next removes the copy that this names.
  printf '%s\n' "$MAM_FREEZE_DIR" >"$MAM_REAL_ROOT/.mam/loop-freeze"
  cp -RL ${parts[@]+"${parts[@]}"} "$MAM_FREEZE_DIR" || mam_die 1 'cannot freeze the skills; mend the cause above and run again'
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
collect_changes() {
  CHANGES_DIFF=$(mam_collect_changes_diff "$1" "$2")
  CHANGES_SUMMARY=$(snapshot summary "$1" "$2")
}

main() {
  export WORKSPACE_ROOT=$MAM_REAL_ROOT
  export MAM_ENV_FILE=${MAM_ENV_FILE:-$MAM_REAL_ROOT/.mam.env}
  case ${1-} in wait | stop | note) mam_exec loop "$@" ;; esac
  read_options "$@"
  local go_loop
  go_loop=$(mam_setting MAM_LOOP_PY)
  case $go_loop in
    '' | 1) ;;
    0)
      [ -z "$go_flags" ] || mam_die 1 "the shell loop (MAM_LOOP_PY=0) does not have$go_flags; leave that out, or set MAM_LOOP_PY=1"
      read_team_file "$@"
      ;;
    *) mam_die 1 "$(printf 'MAM_LOOP_PY is %q; set it to 1 for the Go loop, or 0 for the shell loop' "$go_loop")" ;;
  esac

  unset MAM_FREEZE_DIR
  trap leave EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
  mam_acquire_loop_lock loop
  freeze
  [ "$go_loop" = 0 ] || mam_exec loop "$@"
  # shellcheck source=skills/multi-agent-mux-loop/scripts/shell_loop.sh
  . "$MAM_FREEZE_DIR/multi-agent-mux-loop/scripts/shell_loop.sh"
  # shellcheck source=skills/multi-agent-mux-loop/scripts/shell_briefs.sh
  . "$MAM_FREEZE_DIR/multi-agent-mux-loop/scripts/shell_briefs.sh"
  shell_loop # never returns, so bash reads no more of this file, which may have been overwritten
}

main "$@"
