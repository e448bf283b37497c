#!/usr/bin/env bash
# Prints the conversation ID of a workspace's agent, or an empty line.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%resolve_session_id.sh}../../lib.sh"
mam_exec resolve-id "$@"
