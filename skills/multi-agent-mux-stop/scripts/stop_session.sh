#!/usr/bin/env bash
# Stops a resident agent, and on request purges its conversation.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%stop_session.sh}../../lib.sh"
mam_exec stop "$@"
