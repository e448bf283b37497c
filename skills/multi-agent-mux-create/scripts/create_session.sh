#!/usr/bin/env bash
# Starts a resident agent in a pane.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%create_session.sh}../../lib.sh"
mam_exec create "$@"
