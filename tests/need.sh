#!/usr/bin/env bash
# Installs those of the named programs that are missing, through apt or brew, and says so first.
set -euo pipefail

packages=()
for program in "$@"; do
  command -v "$program" >/dev/null && continue
  case $program in
    cc) # for Go's race detector, which needs none on macOS
      [ "$(uname)" = Darwin ] || packages+=(gcc libc6-dev) ;;
    bwrap) # the sandbox on Linux
      [ "$(uname)" = Darwin ] || packages+=(bubblewrap) ;;
    *) packages+=("$program") ;;
  esac
done
[ ${#packages[@]} -gt 0 ] || exit 0

if command -v apt-get >/dev/null; then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}") # portable: never empty
  echo "Installing ${packages[*]} through apt" >&2
  "${as_root[@]}" apt-get update -qq # portable: never empty
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${packages[@]}" # portable: never empty
elif command -v brew >/dev/null; then
  echo "Installing ${packages[*]} through brew" >&2
  brew install "${packages[@]}" # portable: never empty
else
  echo "Missing: ${packages[*]}. There is no apt or brew here; install them and run this again." >&2
  exit 1
fi
