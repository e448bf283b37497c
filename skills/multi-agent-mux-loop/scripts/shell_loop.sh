# shellcheck shell=bash disable=SC2154,SC2034,SC2086
# The review loop in bash: the way round the Go runner and its parser. run_loop.sh sources it, with the options set.
# Agents' names have no blanks, so a list of them is one string of words.

work=$MAM_REAL_ROOT/.mam/shell-loop

note() { printf '%s\n' "$*" >&2; }
record() { printf '%s\n' "$@" >>"$work/reports/run.log"; } # what `mam report` replays
listed() { [[ " $2 " == *" $1 "* ]]; }
snapshot() { "$MAM_BIN" snapshot "$1" --session "$creator" ${2+"$2" "$3"} 9<&-; }
mam_collect_changes_diff() { snapshot diff "$1" "$2" >"$work/changes.diff" && printf '%s\n' "$work/changes.diff"; }
verdict_of() { read_tags "$(find_report "$1" review)" | sed -n 's/^verdict //p'; }

# conclude OUTCOME CODE CAUSE
conclude() {
  outcome=$1 cause=$3
  exit "$2"
}

# running ROLE [BUT] lists the agents of a role. One whose process has died is among them: it must be missed, not skipped.
running() {
  local name role status
  while read -r name _ role status _; do
    [ "$role $status" != "$1 running" ] || listed "$name" "${2-}" || printf '%s ' "$name"
  done <<<"$team"
}

# only ROLE prints the one running agent of a role.
only() {
  # shellcheck disable=SC2046
  set -- "$1" $(running "$1")
  [ $# -gt 1 ] || mam_die 6 "no $1 is running; start the team with \`mam up\`"
  [ $# -eq 2 ] || mam_die 6 "several $1s are running; name one with --$1"
  printf '%s\n' "$2"
}

check_team() {
  local team name state checked=''
  team=$("$MAM_BIN" status 9<&-) || exit 6
  [ -n "$creator" ] || creator=$(only creator)
  [ -n "$planner" ] || [ -z "$plan" ] || planner=$(only planner)
  reviewers=${reviewers//,/ }
  [ -z "$all_reviewers" ] || reviewers="$reviewers $(running reviewer "$reviewers")"
  if [ -z "${reviewers// /}" ]; then
    reviewers=$(running reviewer "$creator $planner")
    for name in $team_reviewers; do listed "$name" "$creator $planner $reviewers" || reviewers="$reviewers $name"; done
  fi
  [ -n "$reviewers" ] || mam_die 6 "no reviewer is running; start the team with \`mam up\`"
  if [ -z "$planner" ] && name=$(only planner 2>/dev/null) && ! listed "$name" "$creator $reviewers"; then planner=$name; fi
  for name in "$creator" ${planner:+"$planner"} $reviewers; do
    ! listed "$name" "$checked" || mam_die 6 "$name is named twice; creator, planner and reviewers must be distinct agents"
    checked="$checked $name"
    state=$(name=$name awk '$1 "" == ENVIRON["name"] && found != "alive" { found = ($5 == "dead") ? $5 : "alive" } END { print found }' <<<"$team")
    [ -n "$state" ] || mam_die 6 "no agent is named \"$name\"; \`mam status\` lists the team"
    [ "$state" = alive ] || mam_die 6 "$name is not running; bring it back with \`mam resume --session $name\`"
  done
}

# Keeps the base of an unapproved run, of this loop or the Go one, so that its edits are reviewed too.
choose_base() {
  local checkpoint=$MAM_REAL_ROOT/.mam/loop-checkpoint.json head
  head=$(snapshot head) || exit 6
  if [ -f "$checkpoint" ]; then
    sed -n 's/^ *"job": "\([0-9a-f-]*\)".*/\1/p' "$checkpoint" >>"$work/jobs"
    sed -n -e 's/^  "base_tree": "\(.*\)".*/tree \1/p' -e 's/^  "head": "\(.*\)".*/head \1/p' \
      -e 's/^    "creator": "\(.*\)".*/creator \1/p' "$checkpoint" >"$work/base"
    mv "$checkpoint" "$work/earlier-checkpoint.json"
  fi
  if grep -Fqsx "head $head" "$work/base" && grep -Fqx "creator $creator" "$work/base"; then
    base=$(sed -n 's/^tree //p' "$work/base")
    note "The last run was not approved, so this run keeps its base: its edits are reviewed too. To start from the current tree, delete $work/base."
  else
    base=$(snapshot take)
  fi
  save_base
}

save_base() {
  local head
  head=$(snapshot head) && printf 'tree %s\nhead %s\ncreator %s\n' "$base" "$head" "$creator" >"$work/base"
}

cancel_jobs() {
  local id
  while read -r id; do "$MAM_BIN" job cancel "$id" >/dev/null 2>&1 </dev/null 9<&- || true; done <"$work/jobs"
}

# deliver KIND AGENT... gives each agent its brief at once, and waits for all their reports.
deliver() {
  local kind=$1 agent waiter waiters='' failure='' code diffs=()
  shift
  case $kind in review | adjudicate | arbitrate) diffs=(--attach "$CHANGES_DIFF") ;; esac
  [ "$kind" != review ] || [ -z "$reviewed" ] || diffs+=(--attach "$work/since-last-review.diff")
  for agent; do
    note "$kind started: $agent"
    # --json has it wait for the job's tokens, which the report takes from job.json.
    "$MAM_BIN" job submit --json --agent-session "$agent" --kind "$kind" --prompt-file "$work/briefs/$agent" \
      --id-file "$work/briefs/$agent.id" ${diffs[@]+"${diffs[@]}"} >/dev/null 9<&- &
    waiters="$waiters $!"
  done
  for waiter in $waiters; do
    wait "$waiter" && code=0 || code=$?
    if [ $code = 0 ]; then keep_report "$kind" "$1"; else failure="$code $1"; fi
    shift
  done
  case $failure in
    7\ *) conclude needs_person 7 "${failure#* } needs a person; mend the cause above and run again" ;;
    ?*) conclude failed 1 "the $kind job of ${failure#* } did not complete, for the cause above" ;;
  esac
}

keep_report() {
  local id report
  read -r id <"$work/briefs/$2.id"
  printf '%s\n' "$id" >>"$work/finished"
  report=$(find_report "$2" "$1")
  tee "$report" <"$MAM_REAL_ROOT/.mam/jobs/$id/answer.md" >"$work/reports/record/$id.md"
  record "job $id"
  note "$1 ended: $2 (job $id)"
  [ -z "$verbose" ] || "$MAM_BIN" job wait --job "$id" >&2 9<&-
}

# flaw_of KIND AGENT prints what is wrong with the tags of a report.
flaw_of() {
  local name names=QUESTION verdict
  case $1 in
    review)
      verdict=$(verdict_of "$2")
      [ "$verdict" = 'NOT PASS' ] || { printf %s "${verdict#PASS}" && return; }
      names=ESCALATE
      ;;
    adjudicate) names=ADJUDICATION ;;
    arbitrate) names='ARBITRATION QUESTION' ;;
    fix) names='REBUT QUESTION' ;;
  esac
  for name in $names; do
    ! has_tag_line "$(find_report "$2" "$1")" "near $name" || printf %s "a line is nearly the tag $name, but decorated or misspelled. "
  done
}

# ask KIND BRIEF AGENT... asks once more where the tags are flawed, and stops the run at a question.
ask() {
  local kind=$1 brief=$2 agent flaw again=''
  shift 2
  for agent; do "brief_$brief" "$agent" >"$work/briefs/$agent"; done
  deliver "$kind" "$@"
  for agent; do
    flaw=$(flaw_of "$kind" "$agent")
    [ -n "$flaw" ] || continue
    note "$agent is asked once more: $flaw"
    brief_again "$flaw" "$(find_report "$agent" "$kind")" >>"$work/briefs/$agent"
    again="$again $agent"
  done
  [ -z "$again" ] || deliver "$kind" $again
  if listed "$1" "$creator $planner" && has_tag_line "$(find_report "$1" "$kind")" '[QUESTION]'; then
    tr -d '\000-\010\013-\037\177' <"$(find_report "$1" "$kind")" >&2
    conclude needs_person 7 "$1 has the question above; run again with the answer in the task"
  fi
}

# ask_planner KIND BRIEF
ask_planner() {
  ask "$1" "$2" "$planner"
  mv "$(find_report "$planner" "$1")" "$work/reports/plan.md"
}

# Sets tree, and lists in standing the reviewers who reject it.
review() {
  local reviewer verdict now
  tree=$(snapshot take)
  [ "$tree" != "$base" ] || conclude stalled 1 'the diff is empty, and an empty diff is never approved'
  collect_changes "$base" "$tree"
  record "round $round" "tree $tree"
  [ -z "$reviewed" ] || snapshot diff "$reviewed" "$tree" >"$work/since-last-review.diff"
  ask review review $reviewers
  standing='' reviewed=$tree
  for reviewer in $reviewers; do
    verdict=$(verdict_of "$reviewer")
    case $verdict in
      PASS) ;;
      'NOT PASS') standing="$standing $reviewer" ;;
      *) conclude failed 1 "$reviewer gave no well-formed verdict, twice: $verdict" ;;
    esac
    note "$reviewer: $verdict"
  done
  now=$(snapshot take)
  [ "$now" != "$tree" ] || { record verdicts; return; }
  snapshot summary "$tree" "$now" >&2
  [ -z "$voided" ] || conclude tree_changed 1 \
    'the tree changed during review, for the second time; if the files above are no part of the change, have git ignore them'
  note "The tree changed during review, so the verdicts of round $round are void and it is reviewed again."
  voided=1
  review
}

escalate() {
  local reviewer
  for reviewer in $standing; do
    has_tag_line "$(find_report "$reviewer" review)" '[ESCALATE: PLANNER]' || continue
    if [ -n "$planner" ]; then ask_planner refine replan; else note 'warning: a reviewer escalates, and this run has no planner; going on without one.'; fi
    return
  done
}

may_rebut() { [ "$round_rebuttals" -lt "$max_rebut" ] && [ "$rebuttals" -lt "${max_rebut_total:-$((max_rebut * max_loop))}" ]; }

# Takes the objections that the creator rebuts successfully out of standing. Sets disputed, and lost if one of them stays.
dispute() {
  local reviewer rebutted kept=''
  rebutted=$(extract_tag_values "$answer" REBUT | tr '\n' ' ')
  disputed='' lost=''
  for reviewer in $standing; do ! listed "$reviewer" "$rebutted" || disputed="$disputed $reviewer"; done
  [ -n "$disputed" ] || return 0
  if ! may_rebut; then
    note "The rebuttal of round $round is over the budget, so the objection of$disputed stands."
    disputed=''
    return
  fi
  round_rebuttals=$((round_rebuttals + 1)) rebuttals=$((rebuttals + 1))
  ask adjudicate adjudicate $disputed
  for reviewer in $standing; do
    if listed "$reviewer" "$disputed"; then
      record "adjudicated $reviewer"
      ! has_tag_line "$(find_report "$reviewer" adjudicate)" '[ADJUDICATION: SUSTAINED]' || continue
      if [ -n "$planner" ]; then
        appellee=$reviewer
        ask arbitrate arbitrate "$planner"
        record "arbitrated $reviewer"
        ! has_tag_line "$(find_report "$planner" arbitrate)" '[ARBITRATION: CREATOR]' || continue
      fi
      lost="$lost $reviewer"
    fi
    kept="$kept $reviewer"
  done
  standing=$kept
}

# Returns when there is a new tree to review, or no objection is left to the old one.
fix() {
  round_rebuttals=0 lost='' edited=''
  while :; do
    ask fix fix "$creator"
    answer=$(find_report "$creator" fix)
    dispute
    tree=$(snapshot take)
    [ "$tree" = "$reviewed" ] || edited=1 # even if it is undone: a ruling may be about the edit
    [ -z "$lost" ] || continue
    [ "$tree" = "$reviewed" ] && [ -n "$standing" ] || return 0
    [ -n "$disputed" ] || conclude stalled 1 "the objections of$standing stand, and $creator changed nothing"
  done
}

# Completes the log with what is known only at the end, and what --cleanup would take away.
close_record() {
  local id jobs=()
  record 'version 1' "root $MAM_REAL_ROOT" "dir $(snapshot dir)" "base $base" "outcome $outcome" "cause $cause"
  printf %s "$task" >"$work/reports/record/task.txt"
  printf %s "$CHANGES_SUMMARY" >"$work/reports/record/changes.txt"
  while read -r id; do jobs+=("$MAM_REAL_ROOT/.mam/jobs/$id/job.json"); done < <(cat "$work/finished" "$work/jobs" 2>/dev/null)
  cat /dev/null ${jobs[@]+"${jobs[@]}"} >"$work/reports/record/jobs.json" 2>/dev/null
  [ -z "$CHANGES_DIFF" ] || mv "$CHANGES_DIFF" "$work/reports/changes.diff"
}

promote() {
  local reports=$MAM_REAL_ROOT/.agents/reports
  promoted=$reports/$(date -u +%Y%m%d-%H%M%S)-$$
  mkdir -p "$reports" && { [ -n "$(ls -A "$reports")" ] || echo '*' >"$reports/.gitignore"; } &&
    { printf '# %s in round %s\n\n%s\n' "$outcome" "$round" "$cause" && task_section; } >"$work/reports/summary.md" &&
    mv "$work/reports" "$promoted"
}

# Runs at every exit once the team is checked.
end_run() {
  local code=$? id
  trap '' HUP INT TERM
  set +e
  # shellcheck disable=SC2046
  kill $(jobs -p) 2>/dev/null # a waiter that is told to stop cancels its job
  wait
  [ $code -ne 0 ] || [ "$outcome" = approved ] || code=1
  [ $code -le 128 ] || outcome=interrupted cause='stopped by a signal'
  find "$work/briefs" -name '*.id' -exec cat {} + >"$work/jobs"
  [ $code -eq 0 ] || cancel_jobs
  close_record
  promote || outcome=failed code=1 cause="cannot write $promoted"
  if [ $code -eq 0 ]; then
    [ -z "$cleanup" ] || while read -r id; do rm -rf "$MAM_REAL_ROOT/.mam/jobs/${id:?}"; done <"$work/finished"
    rm -rf "$work"
    printf 'approved in round %s: %s\nReports: %s\n' "$round" "$cause" "$promoted"
  else
    [ -z "$base" ] || save_base # a commit up to here is the creator's
    printf 'not approved (%s)\nReports: %s\n' "$outcome" "$promoted"
    note "mam: $cause"
  fi
  leave
  exit $code
}

shell_loop() {
  set -f
  umask 077
  check_team
  outcome=failed cause='a step failed, for the cause above' base='' round=0 rebuttals=0 reviewed='' voided='' CHANGES_DIFF='' CHANGES_SUMMARY=''
  mkdir -p "$work/briefs"
  find "$work/briefs" -name '*.id' -exec cat {} + >"$work/jobs" # those of a killed run
  choose_base
  cancel_jobs
  rm -rf "$work/briefs" "$work/reports" "$work/finished" "$MAM_REAL_ROOT/.mam/loop-result.json"
  mkdir "$work/briefs" "$work/reports" "$work/reports/record"
  record "creator $creator" "planner $planner" "reviewers $reviewers" "max_loop $max_loop"
  trap end_run EXIT

  [ -z "$plan" ] || ask_planner plan plan
  for ((talk = 0; ${plan:-0} && talk < plan_talk; talk++)); do
    ask critique critique "$creator"
    ask_planner refine refine
  done
  ask implement implement "$creator"
  answer=$(find_report "$creator" implement)
  until [ -n "$reviewed" ] && [ -z "$edited" ] && [ -z "$standing" ]; do
    round=$((round + 1))
    review
    [ -n "$standing" ] || break
    [ "$round" -lt "$max_loop" ] || conclude rejected 1 "not approved by$standing after round $round, the last that --max-loop allows"
    escalate
    fix
  done
  conclude approved 0 "every reviewer approved tree $tree"
}
