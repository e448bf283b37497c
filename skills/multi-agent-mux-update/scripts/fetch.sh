# shellcheck shell=bash
# Gets the mam binary of a release from wherever it is. Sourced after lib.sh by the scripts that may have no binary
# yet; `mam update` runs its own embedded copy.

# mam_fetch SOURCE FOLDER [PIN [RELEASE COMMIT]] leaves FOLDER/mam, and in FOLDER/source the location, upstream, commit
# and pin. It takes the newest release, unless it is given the user's PIN or a manifest's RELEASE and COMMIT.
# The functions below read ref, which picks a commit in git, and number, which picks a package.
mam_fetch() {
  local from=$1 into=$2 pin=${3:-} release=${4:-} ref=${5:-${3:-}} number upstream='' commit='' found
  number=${release:-${pin#v}}
  case $pin$release$ref in
    -* | *[!A-Za-z0-9._/+-]*) mam_die 2 "that names no tag, branch, commit or version; correct it with --to" ;;
  esac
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
    *://* | *@*:*) mam_clone "$from" "$into" ;;
    *) mam_die 1 "$from does not exist; give a checkout, a package or a git URL with --from" ;;
  esac
  found=$("$into/mam" --version 2>/dev/null) ||
    mam_die 1 "the new mam does not run on this machine; use the package for $(mam_platform)"
  [ -z "$number" ] || [ "${found##* }" = "$number" ] ||
    mam_die 1 "the source has MAM ${found##* }, and not $number; give that version's package or a git URL with --from"
  printf '%s\n' "$from" "$upstream" "$commit" "$pin" >"$into/source"
}

mam_fetch_folder() {
  if [ -d "$1/core/cmd/mam" ]; then
    [ ! -e "$1/.git" ] || upstream=$(mam_git -C "$1" config remote.origin.url) || :
    if [ -e "$1/.git" ] && [ -n "$ref" ]; then
      mam_clone "$1" "$2" # The user's checkout stays on its branch.
    else
      mam_build "$1" "$2"
    fi
  elif [ -f "$1/mam" ]; then
    mam_verify "$1/mam"
    cp "$1/mam" "$2/mam" && chmod 700 "$2/mam" || exit
  elif [ -f "$1/SHA256SUMS" ]; then
    local name
    name=$(sed -n "s/^[0-9a-fA-F]* [ *]\(mam-.*-$(mam_platform)\.tar\.gz\).*/\1/p" "$1/SHA256SUMS" | tail -n 1)
    [ -n "$name" ] || mam_die 1 "$1 has no package for $(mam_platform); build one with \`make dist\`"
    mam_unpack "$(mam_own_package "$1/$name")" "$2"
  elif [ -d "$1/objects" ]; then
    mam_clone "$1" "$2"
  else
    mam_die 1 "$1 holds no MAM release; give a checkout, a package or a git URL with --from"
  fi
}

# Called from a git hook, these variables would aim git at the user's repository.
mam_git() {
  (unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE && git "$@")
}

mam_platform() {
  local system machine
  system=$(uname -s | tr '[:upper:]' '[:lower:]')
  machine=$(uname -m)
  case $machine in x86_64) machine=amd64 ;; aarch64) machine=arm64 ;; esac
  echo "$system-$machine"
}

# A source names the package of whoever installed. This machine's lies beside it, and so does another version's.
mam_own_package() {
  local folder=${1%/*} name=${1##*/} named
  case $name in
    mam-*-*-*.tar.gz)
      named=${name%-*-*.tar.gz} && named=${named#mam-}
      # A download site keeps each release in a folder that is named for it.
      case $folder in
        http*/"$named" | http*/v"$named") folder=${folder%"$named"}${number:-$named} ;;
      esac
      name=mam-${number:-$named}-$(mam_platform).tar.gz
      ;;
  esac
  printf '%s\n' "$folder/$name"
}

# mam_build CHECKOUT FOLDER sets commit, and writes it into the binary so that it can be compared with a manifest.
mam_build() {
  type -P go >/dev/null || mam_die 1 "building from source needs Go; install it, or give a package with --from"
  commit=
  [ ! -e "$1/.git" ] || commit=$(mam_git -C "$1" rev-parse -q --verify HEAD) || :
  echo "Building mam..." >&2
  # The tag leaves out a Markdown renderer that mam never uses, and that would slow its every start.
  (cd "$1" && CGO_ENABLED=0 GOWORK=off go build -trimpath -buildvcs=false -tags urfave_cli_no_docs \
    -ldflags "-s -w -X multi-agent-mux/core/internal/base/version.Commit=$commit" -o "$2/mam" ./core/cmd/mam) ||
    mam_die 1 "mam did not build; see the errors above"
}

# mam_clone URL FOLDER
mam_clone() {
  local checkout=$2/checkout wanted
  rm -rf "$checkout" # Another source may have been tried before.
  mam_git clone -q -- "$1" "$checkout" || mam_die 1 "cannot clone the source; check its address and your access to it"
  if [ -n "$ref" ]; then
    wanted=$(mam_git -C "$checkout" rev-parse -q --verify "$ref^{commit}" ||
      mam_git -C "$checkout" rev-parse -q --verify "origin/$ref^{commit}" ||
      mam_git -C "$checkout" rev-parse -q --verify "v$ref^{commit}") ||
      mam_die 1 "the source has no tag, branch or commit $ref; choose a release with --to or --from"
    mam_git -C "$checkout" checkout -q --detach "$wanted" || exit
    number=$release # A name in git need not be a version number.
  fi
  [ -d "$checkout/core/cmd/mam" ] || mam_die 1 "that repository is not MAM; give MAM's git URL with --from"
  mam_build "$checkout" "$2"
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

# mam_parse_arguments ARG... reads [DIR] [--from SOURCE] [--to REF] [--user] [FLAG]... into mam_dir, mam_from, mam_to,
# mam_user and mam_flags. The script's own usage function answers --help.
mam_parse_arguments() {
  mam_dir='' mam_from='' mam_to='' mam_user='' mam_flags=()
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) usage; exit 0 ;;
      --from=?*) mam_from=${1#*=} ;;
      --from) mam_from=${2:-}; [ -n "$mam_from" ] || mam_die 2 "--from needs a package or a git URL"; shift ;;
      --to=?*) mam_to=${1#*=} ;;
      --to) mam_to=${2:-}; [ -n "$mam_to" ] || mam_die 2 "--to needs a tag, a commit or a version"; shift ;;
      --user) mam_user=--user ;;
      -*) mam_flags[${#mam_flags[@]}]=$1 ;;
      *)
        [ -z "$mam_dir" ] || mam_die 2 "unexpected argument $1; see $0 --help"
        [ -d "$1" ] || mam_die 2 "$1 is not a folder; name the repository"
        mam_dir=$(CDPATH='' cd -P -- "$1" && pwd) || exit
        ;;
    esac
    shift
  done
  [ -z "$mam_user" ] || [ -z "$mam_dir" ] || mam_die 2 "--user is for all repositories, so it takes no folder"
}

# Makes the folder mam_scratch, which goes when the script ends.
mam_make_scratch() {
  mam_scratch=$(mktemp -d "${TMPDIR:-/tmp}/mam-fetch.XXXXXX") || exit
  trap 'rm -rf "$mam_scratch"' EXIT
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

# mam_install_from SOURCE DIR|--user installs with mam_to and mam_flags, and records the source.
mam_install_from() {
  [ "$mam_to" != latest ] || mam_to=
  mam_make_scratch
  mam_fetch "$1" "$mam_scratch" "$mam_to"
  mam_install_fetched "$2"
}

mam_install_fetched() {
  mam_run_fetched install --source-file "$mam_scratch/source" ${mam_flags[@]+"${mam_flags[@]}"} "$1"
}
