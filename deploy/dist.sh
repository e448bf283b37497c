#!/usr/bin/env bash
# dist.sh FOLDER SYSTEM-MACHINE... builds one package per target, with the licence notices, and their SHA256SUMS.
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

# notices_of NAME FOLDER prints the licence and notice files at the top of a library's folder.
notices_of() (
  local file found=
  shopt -s nocasematch
  for file in "$2"/*; do
    case ${file##*/} in
      *.GO) ;;
      LICEN[CS]E* | UNLICENSE* | COPYING* | NOTICE* | PATENTS*)
        printf '\n======== %s: %s ========\n\n' "$1" "${file##*/}"
        cat "$file"
        found=1
        ;;
    esac
  done
  [ -n "$found" ] || mam_die 1 "$1 has no licence file in $2; a package cannot be built without its notice"
)

# notices BINARY prints the notices of Go itself and of each library that the binary says it holds.
notices() {
  local root module folder
  echo "mam is built with the following software. Each is used under the terms printed below its name."
  root=$(go env GOROOT)
  # Homebrew and Debian move Go's licence out of that folder. The Go project's own library has the same one.
  [ -f "$root/LICENSE" ] || root=$(GOWORK=off go list -m -f '{{.Dir}}' golang.org/x/sys)
  notices_of Go "$root"
  go version -m "$1" | awk '$1 == "dep" { print $2 }' |
    GOWORK=off xargs go list -m -f '{{.Path}}@{{.Version}} {{.Dir}}' | while read -r module folder; do
    notices_of "$module" "$folder"
  done
}

# The folder's earlier versions stay listed, before this one, so that an update can go back to them.
[ ! -f "$out/SHA256SUMS" ] || grep -vF " mam-$version-" "$out/SHA256SUMS" >"$work/SHA256SUMS" || :

for target in "$@"; do
  name=mam-$version-$target
  mkdir -p "$work/$name/deploy" "$work/$name/skills"
  GOOS=${target%-*} GOARCH=${target#*-} mam_build "$PWD" "$work/$name"
  checksum_line "$work/$name/mam" >"$work/$name/SHA256SUMS"
  notices "$work/$name/mam" >"$work/$name/THIRD_PARTY_NOTICES.txt"
  cp deploy/install.sh deploy/update.sh deploy/remove.sh "$work/$name/deploy"
  cp -R skills/lib.sh skills/multi-agent-mux-* "$work/$name/skills"
  cp -R docs ./*.md "$work/$name"
  # COPYFILE_DISABLE keeps macOS's ._ files out.
  COPYFILE_DISABLE=1 tar -czf "$out/$name.tar.gz" -C "$work" "$name"
  checksum_line "$out/$name.tar.gz" >>"$work/SHA256SUMS"
  echo "$out/$name.tar.gz"
done
cp "$work/SHA256SUMS" "$out"
