#!/usr/bin/env bash
# Mends drift between the registry and the panes.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%reconcile.sh}../../lib.sh"
mam_exec monitor "$@"
