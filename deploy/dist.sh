#!/usr/bin/env bash
# dist.sh FOLDER SYSTEM-MACHINE... builds one package per target, and their SHA256SUMS.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%dist.sh}../skills/lib.sh"
# shellcheck source=skills/multi-agent-mux-update/scripts/fetch.sh
. "$MAM_SKILLS_DIR/multi-agent-mux-update/scripts/fetch.sh"

[ $# -ge 2 ] || mam_die 2 "usage: dist.sh FOLDER SYSTEM-MACHINE..., such as: dist.sh dist linux-amd64"
mkdir -p -- "$1"
out=$(CDPATH='' cd -- "$1" && pwd)
shift
cd "$MAM_SKILLS_DIR/.."
version=$(sed -n 's/^const Number = "\(.*\)"$/\1/p' core/internal/base/version/version.go)
work=$(mktemp -d "${TMPDIR:-/tmp}/mam-dist.XXXXXX")
trap 'rm -rf "$work"' EXIT

checksum_line() {
  local sum
  sum=$(mam_sha256 <"$1")
  echo "${sum%% *}  ${1##*/}"
}

for target in "$@"; do
  name=mam-$version-$target
  mkdir -p "$work/$name/deploy" "$work/$name/skills"
  GOOS=${target%-*} GOARCH=${target#*-} mam_build "$PWD" "$work/$name"
  checksum_line "$work/$name/mam" >"$work/$name/SHA256SUMS"
  cp deploy/install.sh deploy/update.sh deploy/remove.sh "$work/$name/deploy"
  cp -R skills/lib.sh skills/multi-agent-mux-* "$work/$name/skills"
  cp -R docs ./*.md "$work/$name"
  # COPYFILE_DISABLE keeps macOS's ._ files out.
  COPYFILE_DISABLE=1 tar -czf "$out/$name.tar.gz" -C "$work" "$name"
  checksum_line "$out/$name.tar.gz" >>"$work/SHA256SUMS"
  echo "$out/$name.tar.gz"
done
cp "$work/SHA256SUMS" "$out"
