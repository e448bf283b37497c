#!/dev/mam/bash -p
# This file takes the place of bash for a CLI that runs in bubblewrap. MAM writes it at each launch.

# A script that the agent cannot change is no command of the model's. It may be what starts the CLI.
if [ -f "${1:-}" ] && [ ! -w "$1" ]; then
  exec -a "$0" /dev/mam/bash "$@"
fi
exec -a "$0" /dev/mam/bash CONFINED_SHELL "$@"
