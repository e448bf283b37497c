# shellcheck shell=sh
# The functions that a scripted agent's snippets may call.

# Writes the report, one line per argument.
report() { printf '%s\n' "$@" >"$REPORT"; }
finish() { "$MAM_BIN" job 'done' "$JOB"; }
# Each of these writes the report and finishes.
answer() { report "$@" && finish; }
pass() { answer "${1:-Looks right.}" '' '[VERDICT: PASS]'; }
reject() { answer "${1:-This is wrong.}" '' '[VERDICT: NOT PASS]'; }

default() {
	case $KIND in
	review) pass "Looks right." ;;
	implement | fix) echo "$KIND $JOB" >>work.txt && answer "Changed work.txt." ;;
	adjudicate) answer '[ADJUDICATION: OVERRULED]' ;;
	arbitrate) answer '[ARBITRATION: REVIEWER]' ;;
	*) answer "Finished $KIND $COUNT." ;;
	esac
}

# Gates order a test and its agents. All agents of a world share them.
signal() { : >"$SCRIPTED_AGENT_DIR/$1.gate"; }
await() { until [ -e "$SCRIPTED_AGENT_DIR/$1.gate" ]; do sleep 0.1; done; }
# Works until the turn is interrupted.
hang() { sleep 3600; }

tell() { printf '%s\000%s\000' "$1" "${2-}" >&3 && read -r _ <&4; }
# Sets the turn's final message.
say() { tell say "$1"; }
# Ends the turn with the CLI's own error signal: rate_limit, authentication_failed, server_error or unknown.
stop_failure() { tell failure "$1" && exit; }
# Shows a permission prompt for a command, and returns when Enter approves it.
ask() { tell ask "$1"; }
# Shows a dialog when this turn has ended. Enter exits with 1, and "y" closes it.
dialog() { tell dialog "$1"; }
# Runs a snippet that outlives the turn. Its end starts a turn that runs the second snippet, if there is one.
background() { tell followup "${2-}" && tell background "$1"; }
# Kills the agent.
die() { tell die; }
