#!/usr/bin/env bash
# Installs MAM into a repository, or with --user for all of them: this copy of it, or the one that --from names.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%install.sh}../skills/lib.sh"
# shellcheck source=skills/multi-agent-mux-update/scripts/fetch.sh
. "$MAM_SKILLS_DIR/multi-agent-mux-update/scripts/fetch.sh"

usage() { echo "Usage: install.sh [DIR | --user] [--from PACKAGE|GIT-URL] [--to REF] [--restart] [--json]"; }

mam_parse_arguments "$@"
mam_install_from "${mam_from:-${MAM_SKILLS_DIR%/*}}" "${mam_user:-${mam_dir:-$PWD}}"
