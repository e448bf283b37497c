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
      case ${dir##*/} in mam-loop-freeze.*) return 1 ;; esac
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

# Sets MAM_BIN, or fails.
mam_find_binary() {
  if [ -x "$MAM_REAL_ROOT/.mam/bin/mam" ]; then
    MAM_BIN=$MAM_REAL_ROOT/.mam/bin/mam
  elif [ ! -f "${MAM_BIN:-}" ] || [ ! -x "$MAM_BIN" ]; then
    MAM_BIN=$(type -P mam)
  fi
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

# mam_setting NAME prints a setting: from the environment, else from the env file, which only mam parses.
mam_setting() {
  if [ -n "${!1:-}" ]; then
    printf '%s\n' "${!1}"
  elif [ -e "${MAM_ENV_FILE:-$MAM_REAL_ROOT/.mam.env}" ]; then
    mam_run setting "$1"
  else
    echo
  fi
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
  mam_prepare_locks
  exec 9<"$MAM_REAL_ROOT/.mam/locks/loop.lock" || exit
  mam_run lock loop --fd 9 --holder "$1" --pid $$ || exit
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

# mam_confirm QUESTION [FLAG] asks on a terminal, and exits 3 unless the answer is yes. FLAG (--yes) answers elsewhere.
mam_confirm() {
  [ -t 0 ] || mam_die 3 "$1 There is no terminal to ask on; answer with ${2:---yes}"
  local answer
  printf '%s [y/N] ' "$1" >&2
  read -r answer || answer=
  case $answer in [yY] | [yY][eE][sS]) ;; *) mam_die 3 declined ;; esac
}

mam_holds_loop_lock=
# Read out here: where this text is given to `bash -c`, BASH_SOURCE is empty only outside functions.
mam_find_skills_dir "${BASH_SOURCE[0]%lib.sh}." || exit

if mam_find_installed_root; then
  # An install is under way or was killed, so this script, this file and the binary may be of two versions.
  # mam waits for it or undoes it, and the script starts again.
  if [ -e "$MAM_REAL_ROOT/.mam/install-stage/journal.json" ] && [ -x "$MAM_REAL_ROOT/.mam/bin/mam" ]; then
    "$MAM_REAL_ROOT/.mam/bin/mam" install --recover "$MAM_REAL_ROOT" || exit
    [ "${BASH_SOURCE[1]:-}" != "$0" ] || exec "$BASH" "$0" "$@"
  fi
else
  mam_find_working_root
fi
export MAM_REAL_ROOT
