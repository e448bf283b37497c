#!/usr/bin/env bash
# Updates this installation. In a fresh clone, which has the skills but no binary, it gets the release they came with.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%update.sh}../../lib.sh"
# shellcheck source=skills/multi-agent-mux-update/scripts/fetch.sh
. "$MAM_SKILLS_DIR/multi-agent-mux-update/scripts/fetch.sh"

usage() { echo "Usage: update.sh [DIR | --user] [--from PACKAGE|GIT-URL] [--to REF] [--restart] [--json]"; }

# value KEY FILE prints a value of a manifest or of the user's record of an install. Both have one key to a line.
value() {
  [ ! -f "$2" ] || sed -n "s/^ *\"$1\": *\"\(.*\)\".*/\1/p" "$2" | sed 's/\\\(.\)/\1/g'
}

# Prints where to look for the manifest's release: first the paths on this machine from which the user has installed
# that release before, which a manifest does not hold, and then the manifest's own source.
sources() {
  local state=${XDG_STATE_HOME:-${HOME:-}/.local/state}/multi-agent-mux record from
  for record in "$state"/sources/*.json "$state/install.json"; do
    [ "$(value release "$record")" = "$(value release "$manifest")" ] || continue
    grep -q '^ *"inherited"' "$record" 2>/dev/null && continue
    from=$(value source "$record")
    [ ! -e "${from#file://}" ] || printf '%s\n' "$from"
  done | sort -u
  value source "$manifest"
  value upstream "$manifest"
}

# Installs the recorded release, or the one that --to names, from the first source that has it.
install_without_binary() {
  local from release='' commit='' tried=''
  if [ -z "$mam_to" ]; then
    release=$(value release "$manifest") commit=$(value commit "$manifest")
    export MAM_FROM_MANIFEST=1 # The fetched mam then refuses unless it is that very release.
  fi
  [ "$mam_to" != latest ] || mam_to=
  mam_make_scratch
  while IFS= read -r from <&3; do
    [ -n "$from" ] || continue
    tried=1
    if (mam_fetch "$from" "$mam_scratch" "$mam_to" "$release" "$commit" 3<&-); then
      mam_install_fetched "$MAM_REAL_ROOT" 3<&-
      return
    fi
  done 3< <(sources)
  [ -n "$tried" ] ||
    mam_die 1 "no source is recorded; give a package or a git URL${release:+ of MAM $release} with --from"
  exit 1
}

mam_parse_arguments "$@"
MAM_REAL_ROOT=${mam_dir:-$MAM_REAL_ROOT}
manifest=$MAM_REAL_ROOT/.agents/mam/install.json
for_user=${HOME:-}/.local/bin/mam
to=${mam_to:+--to=$mam_to}
if [ -n "$mam_user" ] && [ -z "$mam_from" ]; then
  [ -x "$for_user" ] || mam_die 1 "MAM is not installed for this user; run: deploy/install.sh --user"
  exec "$for_user" update --user ${to:+"$to"} ${mam_flags[@]+"${mam_flags[@]}"}
elif [ -z "$mam_user" ] && [ -x "$MAM_REAL_ROOT/.mam/bin/mam" ]; then
  # Refused at once during another update. mam then takes admission for itself alone.
  mam_update_admit
  mam_update_release
  mam_exec update --from "$mam_from" ${to:+"$to"} ${mam_flags[@]+"${mam_flags[@]}"} "$MAM_REAL_ROOT"
elif [ -n "$mam_from" ]; then
  mam_install_from "$mam_from" "${mam_user:-$MAM_REAL_ROOT}"
elif [ -z "$to" ] && [ -f "$manifest" ] && "$for_user" install --check-skills "$MAM_REAL_ROOT" 2>/dev/null; then
  exec "$for_user" update ${mam_flags[@]+"${mam_flags[@]}"} "$MAM_REAL_ROOT"
else
  install_without_binary
fi
