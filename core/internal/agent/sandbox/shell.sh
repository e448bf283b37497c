#!/bin/bash
# An agent's shell: bash inside bubblewrap. MAM writes this file at each launch, with the agent's rules at the mark.

options=(--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --new-session --die-with-parent
  --ro-bind / / --dev /dev --proc /proc)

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

emptied=()
# RULES

# An emptied folder stays writable until now, so that a rule can still open a path inside it.
for folder in "${emptied[@]}"; do options+=(--remount-ro "$folder"); done

# With exec, bubblewrap would die with the thread of the CLI that started it, which may end before the command does.
bwrap "${options[@]}" -- "$BASH" "$@"
