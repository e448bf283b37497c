# shellcheck shell=bash
# Gets the mam binary of a release from wherever it is. Sourced after lib.sh by the scripts that may have no binary
# yet; `mam update` runs its own embedded copy.

# mam_fetch SOURCE FOLDER [COMMIT] leaves FOLDER/mam, and in FOLDER/source the location, upstream and commit.
mam_fetch() {
  local from=$1 into=$2 upstream='' commit=''
  case $from in
    file://*.tar.gz) from=${from#file://} ;;
  esac
  if [ -d "$from" ]; then
    from=$(CDPATH='' cd -P -- "$from" && pwd) || exit
  elif [ -f "$from" ]; then
    from=$(CDPATH='' cd -P -- "$(dirname -- "$from")" && pwd)/${from##*/} || exit
  fi
  case $from in
    -* | *::* | *$'\n'*) mam_die 2 "the source is neither a path nor a plain URL; give one with --from" ;;
    http://*.tar.gz | https://*.tar.gz) mam_download "$(mam_own_package "$from")" "$into" ;;
    /*.tar.gz) mam_unpack "$(mam_own_package "$from")" "$into" ;;
    /*) mam_fetch_folder "$from" "$into" ;;
    *://* | *@*:*) mam_clone "$from" "$into" "${3:-}" ;;
    *) mam_die 1 "$from does not exist; give a checkout, a package or a git URL with --from" ;;
  esac
  "$into/mam" --version >/dev/null 2>&1 ||
    mam_die 1 "the new mam does not run on this machine; use the package for $(mam_platform)"
  printf '%s\n' "$from" "$upstream" "$commit" >"$into/source"
}

mam_fetch_folder() {
  if [ -d "$1/core/cmd/mam" ]; then
    mam_build "$1" "$2"
    if [ -e "$1/.git" ]; then
      upstream=$(git -C "$1" config remote.origin.url) || :
      commit=$(git -C "$1" rev-parse -q --verify HEAD) || :
    fi
  elif [ -f "$1/mam" ]; then
    mam_verify "$1/mam"
    cp "$1/mam" "$2/mam" && chmod 700 "$2/mam" || exit
  elif [ -f "$1/SHA256SUMS" ]; then
    local name
    name=$(sed -n "s/^[0-9a-fA-F]* [ *]\(mam-.*-$(mam_platform)\.tar\.gz\).*/\1/p" "$1/SHA256SUMS" | tail -n 1)
    [ -n "$name" ] || mam_die 1 "$1 has no package for $(mam_platform); build one with \`make dist\`"
    mam_unpack "$1/$name" "$2"
  elif [ -d "$1/objects" ]; then
    mam_clone "$1" "$2" ''
  else
    mam_die 1 "$1 holds no MAM release; give a checkout, a package or a git URL with --from"
  fi
}

mam_platform() {
  local system machine
  system=$(uname -s | tr '[:upper:]' '[:lower:]')
  machine=$(uname -m)
  case $machine in x86_64) machine=amd64 ;; aarch64) machine=arm64 ;; esac
  echo "$system-$machine"
}

# A manifest names the package of whoever installed. This machine's lies beside it.
mam_own_package() {
  case ${1##*/} in
    mam-*-*-*.tar.gz) printf '%s\n' "${1%-*-*.tar.gz}-$(mam_platform).tar.gz" ;;
    *) printf '%s\n' "$1" ;;
  esac
}

mam_build() {
  type -P go >/dev/null || mam_die 1 "building from source needs Go; install it, or give a package with --from"
  echo "Building mam..." >&2
  # The tag leaves out a Markdown renderer that mam never uses, and that would slow its every start.
  (cd "$1" && CGO_ENABLED=0 GOWORK=off go build -trimpath -buildvcs=false -tags urfave_cli_no_docs -ldflags '-s -w' -o "$2/mam" ./core/cmd/mam) ||
    mam_die 1 "mam did not build; see the errors above"
}

# mam_clone URL FOLDER COMMIT
mam_clone() {
  # Called from a git hook, these would aim the checkout below at the user's repository.
  unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
  git clone -q -- "$1" "$2/checkout" || mam_die 1 "cannot clone the source; check its address and your access to it"
  case $3 in
    '' | *[!0-9a-f]*) ;;
    *) git -C "$2/checkout" checkout -q --detach "$3" 2>/dev/null || echo "The source has no commit $3; taking its newest." >&2 ;;
  esac
  [ -d "$2/checkout/core/cmd/mam" ] || mam_die 1 "that repository is not MAM; give MAM's git URL with --from"
  mam_build "$2/checkout" "$2"
  commit=$(git -C "$2/checkout" rev-parse HEAD) || exit
}

mam_download() {
  local name
  for name in SHA256SUMS "${1##*/}"; do
    curl -fsSL --connect-timeout 30 --speed-limit 1 --speed-time 60 -o "$2/$name" -- "${1%/*}/$name" ||
      mam_die 1 "cannot download $name; check the address, or download it and give its path with --from"
  done
  mam_unpack "$2/${1##*/}" "$2"
}

# Only the binary is taken, to a name chosen here, so the paths in an archive lead nowhere.
mam_unpack() {
  mam_verify "$1"
  local name=${1##*/}
  tar -xzOf "$1" "${name%.tar.gz}/mam" >"$2/mam" || mam_die 1 "$name is not a MAM package; build one with \`make dist\`"
  chmod 700 "$2/mam"
}

# mam_verify FILE checks it against the SHA256SUMS beside it.
mam_verify() {
  local sums=${1%/*}/SHA256SUMS name=${1##*/} actual
  [ -f "$1" ] || mam_die 1 "$1 does not exist; give the package for $(mam_platform) with --from"
  [ -f "$sums" ] || mam_die 1 "$name cannot be verified; put the release's SHA256SUMS beside it"
  actual=$(mam_sha256 <"$1") || exit
  tr -d '\r*' <"$sums" | tr -s ' ' | grep -ixF -- "${actual%% *} $name" >/dev/null ||
    mam_die 1 "$name does not match $sums; download both again, and keep their names"
}

mam_sha256() {
  if type -P shasum >/dev/null; then shasum -a 256; else sha256sum; fi # portable: macOS has shasum
}

# mam_parse_arguments ARG... reads [DIR] [--from SOURCE] [FLAG]... into mam_dir, mam_from and mam_flags.
# The script's own usage function answers --help.
mam_parse_arguments() {
  mam_dir='' mam_from='' mam_flags=()
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) usage; exit 0 ;;
      --from=?*) mam_from=${1#*=} ;;
      --from) mam_from=${2:-}; [ -n "$mam_from" ] || mam_die 2 "--from needs a package or a git URL"; shift ;;
      -*) mam_flags[${#mam_flags[@]}]=$1 ;;
      *)
        [ -z "$mam_dir" ] || mam_die 2 "unexpected argument $1; see $0 --help"
        [ -d "$1" ] || mam_die 2 "$1 is not a folder; name the repository"
        mam_dir=$(CDPATH='' cd -P -- "$1" && pwd) || exit
        ;;
    esac
    shift
  done
}

# mam_fetch_scratch SOURCE [COMMIT] fetches into mam_scratch, which goes when the script ends.
mam_fetch_scratch() {
  mam_scratch=$(mktemp -d "${TMPDIR:-/tmp}/mam-fetch.XXXXXX") || exit
  trap 'rm -rf "$mam_scratch"' EXIT
  mam_fetch "$1" "$mam_scratch" "${2:-}"
}

# mam_run_fetched ARG... passes a signal on, and waits while mam rolls back.
mam_run_fetched() {
  "$mam_scratch/mam" "$@" <&0 &
  mam_child=$!
  trap 'mam_stop_child 129' HUP
  trap 'mam_stop_child 130' INT
  trap 'mam_stop_child 143' TERM
  wait "$mam_child"
}

mam_stop_child() {
  kill -TERM "$mam_child" 2>/dev/null || :
  wait "$mam_child" || :
  exit "$1"
}

# mam_install_from SOURCE DIR installs with mam_flags, and records the source.
mam_install_from() {
  mam_fetch_scratch "$1"
  mam_run_fetched install --source-file "$mam_scratch/source" ${mam_flags[@]+"${mam_flags[@]}"} "$2"
}
