#!/usr/bin/env bash
# Brings stopped agents back with their conversations.
set -euo pipefail
# shellcheck source=skills/lib.sh
. "${BASH_SOURCE[0]%resume_session.sh}../../lib.sh"
mam_exec resume "$@"
