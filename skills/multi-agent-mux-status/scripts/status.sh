#!/usr/bin/env bash
# Shows the team without changing anything.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%status.sh}../../lib.sh"
mam_exec status "$@"
