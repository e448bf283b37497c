#!/bin/bash
# An agent's shell: bash inside bubblewrap. MAM writes this file at each launch, with the agent's rules at the mark.
# shellcheck disable=SC2317 # Only those rules call the first functions.

writable() { options+=(--bind-try "$1" "$1"); }
read_only() { options+=(--ro-bind-try "$1" "$1"); }
close_network() { options+=(--unshare-net); }
set_variable() { options+=(--setenv "$1" "$2"); }

secret() {
  if [ -d "$1" ]; then
    options+=(--tmpfs "$1")
    emptied+=("$1")
  elif [ -e "$1" ]; then
    options+=(--ro-bind /dev/null "$1")
  fi
}

# A read-only socket still takes connections, and the server behind it acts outside the sandbox.
# The kernel lists the sockets, and marks those that listen with the flags 00010000.
hide_sockets() {
  local path
  while IFS= read -r path; do
    if [ -S "$path" ]; then secret "$(readlink -f "$path")"; fi
  done < <(sed -n 's|^[^ ]* [^ ]* [^ ]* 00010000 [^/@]*/|/|p' /proc/net/unix)
}

choose_options() {
  options=(--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --new-session --die-with-parent
    --ro-bind / / --dev /dev --proc /proc)
  emptied=()
  # RULES

  # An emptied folder stays writable until now, so that a rule can still open a path inside it.
  for folder in "${emptied[@]}"; do options+=(--remount-ro "$folder"); done
}

# Bubblewrap fails if a socket goes away just before it is hidden, so a sandbox that could not be set up is tried again.
for _ in 1 2 3; do
  choose_options
  # These are the two ends of a nameless file, in which bubblewrap reports an exit code only if the command has run.
  exec {from}<<<''
  exec {to}>"/proc/self/fd/$from"
  # With exec, bubblewrap would die with the thread of the CLI that started it, which may end before the command does.
  bwrap "${options[@]}" --json-status-fd "$to" -- "$BASH" "$@" {from}<&-
  code=$?
  exec {to}>&-
  [ "$code" = 1 ] || break
  IFS= read -r -d '' -u "$from" status
  [[ $status != *exit-code* ]] || break
  exec {from}<&-
done
exit "$code"
