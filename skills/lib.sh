# shellcheck shell=bash
# Sourced by every script before anything else. It runs on bash 3.2, and starts as few processes as it can.
#
# It exports MAM_REAL_ROOT, and sets MAM_SKILLS_DIR to the folder it is in.
# Descriptor 8 is update admission and descriptor 9 the loop lock; close them (8<&- 9<&-) for children that live on.

# mam_die CODE MESSAGE
mam_die() {
  printf 'mam: %s\n' "$2" >&2
  exit "$1"
}

# Going there and back spares a subshell, unless there is no way back.
mam_find_skills_dir() {
  local back=$PWD dir=$1 CDPATH=
  if [ "$back" -ef . ]; then
    cd -P -- "$dir" && MAM_SKILLS_DIR=$PWD && cd -- "$back" || return
  else
    MAM_SKILLS_DIR=$(cd -P -- "$dir" && pwd)
  fi
}

# Sets MAM_REAL_ROOT to the folder that these skills are installed in. Fails for a checkout or a frozen copy.
mam_find_installed_root() {
  local dir=$MAM_SKILLS_DIR
  while dir=${dir%/*} && [ -n "$dir" ]; do
    if [ "$dir/.agents/skills" -ef "$MAM_SKILLS_DIR" ]; then
      MAM_REAL_ROOT=${dir%/.mam/worktrees/*}
      return
    fi
  done
  return 1
}

# As a bare mam does: MAM_REAL_ROOT if it is set, else the nearest parent that holds .mam/, else the current folder.
mam_find_working_root() {
  [ -z "${MAM_REAL_ROOT:-}" ] || return 0
  MAM_REAL_ROOT=$(pwd -P)
  local dir=$MAM_REAL_ROOT
  while [ -n "$dir" ] && [ ! -d "$dir/.mam" ]; do dir=${dir%/*}; done
  MAM_REAL_ROOT=${dir:-$MAM_REAL_ROOT}
}

# A linked worktree has the committed skills but no .mam/. This moves MAM_REAL_ROOT to the same folder in the working
# tree of its repository that has one, so that no second team begins here.
mam_leave_linked_worktree() {
  [ ! -d "$MAM_REAL_ROOT/.mam" ] || return 0
  local prefix line
  # In a hook, these variables would make git take the folder for the top of its working tree.
  prefix=$(unset GIT_DIR GIT_WORK_TREE && git -C "$MAM_REAL_ROOT" rev-parse --show-prefix 2>/dev/null) || return 0
  while IFS= read -r line; do
    if [ "${line#worktree }" != "$line" ] && [ -d "${line#worktree }/$prefix.mam" ]; then
      line=${line#worktree }/$prefix
      MAM_REAL_ROOT=${line%/}
      return
    fi
  done < <(unset GIT_DIR GIT_WORK_TREE && git -C "$MAM_REAL_ROOT" worktree list --porcelain 2>/dev/null)
}

# Sets MAM_BIN, or fails. A user install serves a repository's skills only if it is their release.
mam_find_binary() {
  local for_user=${HOME:-}/.local/bin/mam
  if [ -x "$MAM_REAL_ROOT/.mam/bin/mam" ]; then
    MAM_BIN=$MAM_REAL_ROOT/.mam/bin/mam
    return
  elif [ ! -f "${MAM_BIN:-}" ] || [ ! -x "$MAM_BIN" ]; then
    MAM_BIN=$(type -P mam || type -P "$for_user") || return
  fi
  [ ! "$MAM_BIN" -ef "$for_user" ] || "$MAM_BIN" install --check-skills "$MAM_REAL_ROOT" 2>/dev/null
}

# Sets MAM_BIN, or exits with the command that installs the binary.
mam_require_binary() {
  mam_find_binary && return
  local remedy
  if [ -f "$MAM_REAL_ROOT/.agents/mam/install.json" ]; then
    printf -v remedy %q "$MAM_REAL_ROOT/.agents/skills/multi-agent-mux-update/scripts/update.sh"
  else
    printf -v remedy 'deploy/install.sh %q' "$MAM_REAL_ROOT"
  fi
  mam_die 1 "the mam binary is not installed; run: $remedy"
}

# mam_run ARG... runs mam.
mam_run() {
  mam_require_binary
  "$MAM_BIN" "$@"
}

# mam_exec ARG... becomes mam.
mam_exec() {
  mam_require_binary
  exec "$MAM_BIN" "$@"
}

# Any command makes the lock files.
mam_prepare_locks() {
  [ -e "$MAM_REAL_ROOT/.mam/locks/loop.lock" ] || mam_run setting MAM_MUX >/dev/null || exit
}

# Keeps an update from starting until mam_update_release, and exits 6 during one.
mam_update_admit() {
  mam_prepare_locks
  exec 8<"$MAM_REAL_ROOT/.mam/locks/update.lock" || exit
  mam_run lock admit --fd 8 || exit
}

mam_update_release() {
  exec 8<&-
}

# mam_acquire_loop_lock loop|reset takes the lock under update admission, or exits 6. The lock survives mam_exec.
mam_acquire_loop_lock() {
  mam_open_loop_lock
  mam_run lock loop --fd 9 --holder "$1" --pid $$ || exit
  mam_keep_loop_lock
}

mam_open_loop_lock() {
  mam_prepare_locks
  exec 9<"$MAM_REAL_ROOT/.mam/locks/loop.lock" || exit
}

# Records that descriptor 9 is locked, for mam_release_loop_lock and for the mam that this script may become.
mam_keep_loop_lock() {
  export MAM_LOOP_LOCK_FD=9
  mam_holds_loop_lock=1
}

# Does nothing unless this script holds the lock, so it is safe in an EXIT trap.
mam_release_loop_lock() {
  [ -n "$mam_holds_loop_lock" ] || return 0
  rm -f "$MAM_REAL_ROOT/.mam/loop-guard-active"
  exec 9<&-
  unset MAM_LOOP_LOCK_FD
  mam_holds_loop_lock=
}

# mam_confirm QUESTION asks on a terminal, and exits 3 unless the answer is yes.
mam_confirm() {
  [ -t 0 ] || mam_die 3 "$1 There is no terminal to ask on; answer with --yes"
  local answer
  printf '%s [y/N] ' "$1" >&2
  read -r answer || answer=
  case $answer in [yY] | [yY][eE][sS]) ;; *) mam_die 3 declined ;; esac
}

mam_holds_loop_lock=
# Read out here: where this text is given to `bash -c`, BASH_SOURCE is empty only outside functions.
mam_find_skills_dir "${BASH_SOURCE[0]%lib.sh}." || exit

if mam_find_installed_root; then
  mam_leave_linked_worktree
  # An install is under way or was killed, so this script, this file and the binary may be of two versions.
  # mam waits for it or undoes it, and the script starts again.
  if [ -e "$MAM_REAL_ROOT/.mam/install-stage/journal.json" ] && [ -x "$MAM_REAL_ROOT/.mam/bin/mam" ]; then
    "$MAM_REAL_ROOT/.mam/bin/mam" install --recover "$MAM_REAL_ROOT" || exit
    [ "${BASH_SOURCE[1]:-}" != "$0" ] || exec "$BASH" "$0" "$@"
  fi
else
  mam_find_working_root
  mam_leave_linked_worktree
fi
export MAM_REAL_ROOT
