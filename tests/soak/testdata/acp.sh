# shellcheck shell=sh
# A turn of day.sh for the scripted ACP agent, which takes the steps that this prints.

# shellcheck source=day.sh
. "$TURNS"

answer() { printf 'do: say %s\\n%s\\n%s\n' "$@"; }
die() { echo 'do: exit 3' && exit; }
stop_failure() {
	if [ "$1" = rate_limit ]; then echo 'do: error 429'; else echo 'do: error 401'; fi
	exit
}

if [ "$KIND" = onboard ]; then echo 'do: say Ready.'; else turn; fi
