# shellcheck shell=bash disable=SC2154,SC2034,SC2086,SC2317
# The review loop in bash: the way round the Go runner and its parser. With MAM_LOOP_PY=0, `mam loop` takes the lock,
# checks the options and the team, writes them to options.sh as variables, and becomes this script in a frozen copy.
# Agents' names have no blanks, so a list of them is one string of words.

# shellcheck source=skills/multi-agent-mux-loop/scripts/run_loop.sh
. "${BASH_SOURCE[0]%shell_loop.sh}run_loop.sh"
# shellcheck source=skills/multi-agent-mux-loop/scripts/shell_briefs.sh
. "${BASH_SOURCE[0]%shell_loop.sh}shell_briefs.sh"

work=$MAM_REAL_ROOT/.mam/shell-loop
# shellcheck source=/dev/null
. "$work/options.sh"

note() { printf '%s\n' "$*" >&2; }
record() { printf '%s\n' "$@" >>"$work/reports/run.log"; } # what `mam report` replays
printable() { LC_ALL=C tr -d '\000-\010\013-\037\177'; }
listed() { [[ " $2 " == *" $1 "* ]]; }
snapshot() { "$MAM_BIN" snapshot "$1" --session "$creator" --exclude "$exclude" "${@:2}" 9<&-; }
mam_collect_changes_diff() { snapshot diff "$1" "$2" "$work/changes.diff"; }
verdict_in() { read_tags "$1" | sed -n 's/^verdict //p'; }
first_review() { printf %s "$work/briefs/$1.first"; } # of a reviewer who was asked twice in this round

# conclude OUTCOME CODE CAUSE
conclude() {
  outcome=$1 cause=$3
  exit "$2"
}

# look WATCH sets tree to a new snapshot, and next_base to its base. WATCH says whether the creator is about to work.
look() {
  local seen
  seen=$(snapshot look "$next_base" "$1") || conclude failed 1 'the tree cannot be approved, for the cause above'
  next_base=${seen% *} tree=${seen#* }
}

# ask_creator KIND BRIEF has the creator work on the tree.
ask_creator() {
  look creator_working
  watch=creator_idle # If the run ends now, the creator may write a little more before it stops.
  ask "$1" "$2" "$creator"
  watch=''
  answer=$(find_report "$creator" "$1")
  look creator_idle
}

cancel_jobs() {
  local id
  while read -r id; do "$MAM_BIN" job cancel "$id" >/dev/null 2>&1 </dev/null 9<&- || true; done <"$work/jobs"
}

# deliver KIND AGENT... gives each agent its brief at once, and waits for all their reports.
deliver() {
  local kind=$1 agent waiter waiters='' failure='' code files=()
  shift
  case $kind in review | adjudicate | arbitrate) files=(--attach "$CHANGES_DIFF") ;; esac
  [ "$kind" != review ] || [ -z "$reviewed" ] || files+=(--attach "$work/since-last-review.diff")
  case $kind in review | fix) [ ! -f "$work/verify.log" ] || files+=(--attach "$work/verify.log") ;; esac
  for agent; do
    note "$kind started: $agent"
    # --json has it wait for the job's tokens, which the report takes from job.json.
    "$MAM_BIN" job submit --json --agent-session "$agent" --kind "$kind" --prompt-file "$work/briefs/$agent" \
      --timeout "$timeout" --id-file "$work/briefs/$agent.id" ${files[@]+"${files[@]}"} >/dev/null 9<&- &
    waiters="$waiters $!"
  done
  for waiter in $waiters; do
    wait "$waiter" && code=0 || code=$?
    if [ $code = 0 ]; then keep_report "$kind" "$1"; else failure=${failure:-"$code $1"}; fi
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
  local name names=QUESTION verdict report
  report=$(find_report "$2" "$1")
  case $1 in
    review)
      verdict=$(verdict_in "$report")
      [ "$verdict" = 'NOT PASS' ] || { printf %s "${verdict#PASS}" && return; }
      names=ESCALATE
      ;;
    adjudicate)
      ! has_tag_line "$report" 'sustains itself' ||
        printf %s 'SUSTAINED withdraws your objection, yet it has a blocking finding or a rejection. '
      names=ADJUDICATION
      ;;
    arbitrate) names='ARBITRATION QUESTION' ;;
    fix)
      ! rebuts_nobody "$report" || printf %s "its REBUT tag names no reviewer; those who object are$standing. "
      names='REBUT QUESTION'
      ;;
  esac
  for name in $names; do
    ! has_tag_line "$report" "near $name" || printf %s "a line is nearly the tag $name, but decorated or misspelled. "
  done
}

# rebuts_nobody REPORT is true of a rebuttal that names no reviewer, but perhaps a finding or a part of a name.
rebuts_nobody() {
  local name rebutted
  rebutted=$(extract_tag_values "$1" REBUT)
  for name in $rebutted; do ! listed "$name" "$reviewers" || return 1; done
  [ -n "$rebutted" ] && [ -n "$standing" ] && may_rebut
}

# ask KIND BRIEF AGENT... asks once more where the tags are flawed, and stops the run at a question.
ask() {
  local kind=$1 brief=$2 agent flaw again=''
  shift 2
  record "step $brief"
  for agent; do "brief_$brief" "$agent" >"$work/briefs/$agent"; done
  deliver "$kind" "$@"
  for agent; do
    flaw=$(flaw_of "$kind" "$agent")
    [ "$kind" != review ] || rm -f "$(first_review "$agent")"
    [ -n "$flaw" ] || continue
    [ "$kind" != review ] || cp "$(find_report "$agent" review)" "$(first_review "$agent")"
    note "$agent is asked once more: $flaw"
    brief_again "$flaw" "$(find_report "$agent" "$kind")" >>"$work/briefs/$agent"
    again="$again $agent"
  done
  [ -z "$again" ] || deliver "$kind" $again
  if listed "$1" "$creator $planner" && has_tag_line "$(find_report "$1" "$kind")" '[QUESTION]'; then
    printable <"$(find_report "$1" "$kind")" >&2
    conclude needs_person 7 "$1 has the question above; run again with the answer in the task"
  fi
}

# ask_planner KIND BRIEF
ask_planner() {
  ask "$1" "$2" "$planner"
  mv "$(find_report "$planner" "$1")" "$work/reports/plan.md"
}

# Sets verify_result to passed, failed or not_started, and verify_cause to the reason.
run_verify() {
  record 'step verify'
  # It runs in the background, because bash handles no signal while it waits for a command in the foreground.
  (
    umask "$users_umask"
    exec "$MAM_BIN" shell-loop verify --dir "$dir" --timeout "$verify_timeout" -- "$verify"
  ) >"$work/verified" 9<&- &
  wait $!
  read -r verify_result verify_cause <"$work/verified"
}

# Returns when tree differs from the base, and the verify command, if there is one, has passed on that very tree.
verify_tree() {
  local passes=0 failures=0 earlier=''
  while :; do
    base=$next_base
    [ "$tree" != "$base" ] || conclude stalled 1 'the diff is empty, and an empty diff is never approved'
    [ -n "$verify" ] && [ "$tree" != "$verified" ] || return 0
    # A formatter changes the tree once. A command that changes it twice writes output files.
    [ $passes -lt 2 ] || conclude tree_changed 1 "the verify command keeps changing the tree; have git ignore what \
it writes, or name it with --exclude: $(snapshot summary "$verified" "$tree" | tr '\n' ' ')"
    run_verify
    if [ "$verify_result" = passed ]; then
      verified=$tree passes=$((passes + 1)) failures=0 earlier=''
      record "verified $tree"
      look creator_idle
      continue
    fi
    verified='' passes=0 failures=$((failures + 1))
    # The creator gets one try, since the missing program may be a script that the task was to add.
    if [ "$verify_result" = not_started ] && [[ $earlier = not_started || $failures -ge $max_loop ]]; then
      conclude failed 1 \
        "the verify command could not be started: $verify_cause; install what it needs, or correct the command"
    fi
    if [ $failures -ge "$max_loop" ]; then
      tail -n 20 "$work/verify.log" | printable >&2
      conclude rejected 1 "the verify command has not passed (failures in a row: $failures): $verify_cause"
    fi
    earlier=$verify_result
    ask_creator fix repair
  done
}

# verdict_of REVIEWER prints PASS, NOT PASS, or what is wrong with the review. A blocking finding spoils a pass, also
# that of a second report, unless the reviewer was told of the contradiction and has passed again without it.
verdict_of() {
  local verdict first
  verdict=$(verdict_in "$(find_report "$1" review)") first=$(first_review "$1")
  if [[ $verdict = 'it says PASS but'* ]]; then
    verdict='NOT PASS'
  elif [ "$verdict" = PASS ] && [ -f "$first" ] && has_tag_line "$first" blocking; then
    [[ $(verdict_in "$first") = 'it says PASS but'* ]] || verdict='NOT PASS'
  fi
  printf %s "$verdict"
}

# Lists in standing the reviewers who reject tree.
review() {
  local reviewer verdict
  verify_tree
  collect_changes "$base" "$tree"
  record "round $round" "tree $tree"
  [ -z "$reviewed" ] || snapshot diff "$reviewed" "$tree" "$work/since-last-review.diff" >/dev/null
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
  look creator_idle
  [ "$tree" != "$reviewed" ] || { record verdicts; return; }
  snapshot summary "$reviewed" "$tree" >&2
  [ -z "$voided" ] || conclude tree_changed 1 "the tree changed during review, for the second time; \
if the files above are no part of the change, have git ignore them"
  note "The tree changed during review, so the verdicts of round $round are void and it is reviewed again."
  voided=1
  review
}

escalate() {
  local reviewer
  for reviewer in $standing; do
    has_tag_line "$(find_report "$reviewer" review)" '[ESCALATE: PLANNER]' || continue
    if [ -n "$planner" ]; then
      ask_planner refine replan
    else
      note 'warning: a reviewer escalates, and this run has no planner; going on without one.'
    fi
    return
  done
}

may_rebut() {
  [ "$round_rebuttals" -lt "$max_rebut" ] && [ "$rebuttals" -lt "${max_rebut_total:-$((max_rebut * max_loop))}" ]
}

# Takes the objections that the creator rebuts successfully out of standing.
# Sets disputed, and lost if one of them stays.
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
    ask_creator fix fix
    dispute
    [ -z "$disputed" ] || look creator_idle
    [ "$tree" = "$reviewed" ] || edited=1 # even if it is undone: a ruling may be about the edit
    [ -z "$lost" ] || continue
    [ "$tree" = "$reviewed" ] && [ -n "$standing" ] || return 0
    [ -n "$disputed" ] || conclude stalled 1 "the objections of$standing stand, and $creator changed nothing"
  done
}

# Completes the log with what is known only at the end, and what --cleanup would take away.
close_record() {
  local id line jobs=()
  record "root $MAM_REAL_ROOT" "dir $dir" "base $base" "not_asked $not_asked" "outcome $outcome" "cause $cause"
  while IFS= read -r line; do [ -z "$line" ] || record "exclude $line"; done <<<"$exclude"
  while IFS= read -r line; do [ -z "$line" ] || record "remark $line"; done <<<"$remarks"
  printf %s "$task" >"$work/reports/record/task.txt"
  printf %s "$verify" >"$work/reports/record/verify.txt"
  printf %s "$CHANGES_SUMMARY" >"$work/reports/record/changes.txt"
  while read -r id; do jobs+=("$MAM_REAL_ROOT/.mam/jobs/$id/job.json"); done \
    < <(cat "$work/finished" "$work/jobs" 2>/dev/null)
  cat /dev/null ${jobs[@]+"${jobs[@]}"} >"$work/reports/record/jobs.json" 2>/dev/null
  [ -z "$CHANGES_DIFF" ] || mv "$CHANGES_DIFF" "$work/reports/changes.diff"
}

# The summary is written first, because `shell-loop enter` masks the secrets in the reports and prepares their folder.
export_reports() {
  local sequence
  {
    printf '# %s in round %s\n\n%s\n' "$outcome" "$round" "$cause${remarks:+$'\n\n'$remarks}" && task_section
  } >"$work/reports/summary.md" &&
    sequence=$("$MAM_BIN" shell-loop enter "$run" 9<&-) && record "sequence $sequence" &&
    mv "$work/reports" "$MAM_REAL_ROOT/.agents/reports/$run" &&
    "$MAM_BIN" shell-loop save-result "$run" 9<&-
}

# Runs at every exit.
end_run() {
  local code=$? id
  trap '' HUP INT TERM
  set +e
  # shellcheck disable=SC2046
  kill $(jobs -p) 2>/dev/null # a waiter that is told to stop cancels its job
  wait
  if [ $code -gt 128 ]; then
    outcome=interrupted cause='stopped by a signal'
    record "signal $((code - 128))"
  elif [ "$outcome" = failed ]; then
    code=1
  fi
  find "$work/briefs" -name '*.id' -exec cat {} + >"$work/jobs"
  if [ $code -eq 0 ]; then
    remarks=$(snapshot approve "$base" "$tree")
    [ -z "$remarks" ] || note "$remarks"
  else
    cancel_jobs
    snapshot end "$watch"
  fi
  close_record
  if ! export_reports; then
    leave
    mam_die 1 "the run has ended as $outcome, but its reports or its result cannot be written, for the cause above"
  fi
  if [ $code -eq 0 ]; then
    [ -z "$cleanup" ] || while read -r id; do rm -rf "$MAM_REAL_ROOT/.mam/jobs/${id:?}"; done <"$work/finished"
    rm -rf "$work"
  fi
  leave
  # This prints the result and sends the notification. The exit code stays this loop's own decision.
  "$MAM_BIN" shell-loop tell ${json:+--json} "$run" || [ $code -ne 0 ] || code=1
  exit $code
}

# Takes over the lock that mam has left open, and tells `mam loop --detach` once the run can be stopped cleanly.
begin_run() {
  [ "$MAM_LOOP_LOCK_FD" = 9 ] || eval "exec 9<&$((MAM_LOOP_LOCK_FD)) $((MAM_LOOP_LOCK_FD))<&-"
  mam_keep_loop_lock
  export -n MAM_LOOP_LOCK_FD # No child may take the lock for its own.
  outcome=failed cause='a step failed, for the cause above' round=0 rebuttals=0 round_rebuttals=0 next_base=$base
  standing='' reviewed='' verified='' voided='' remarks='' watch='' CHANGES_DIFF='' CHANGES_SUMMARY=''
  trap end_run EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
  record "creator $creator" "planner $planner" "reviewers $reviewers" "max_loop $max_loop"
  exec 4>&-
}

shell_loop() {
  set -f
  users_umask=$(umask)
  umask 077
  begin_run
  [ -z "$plan" ] || ask_planner plan plan
  for ((talk = 0; ${plan:-0} && talk < plan_talk; talk++)); do
    ask critique critique "$creator"
    ask_planner refine refine
  done
  ask_creator implement implement
  until [ -n "$reviewed" ] && [ -z "$edited" ] && [ -z "$standing" ]; do
    round=$((round + 1))
    review
    [ -n "$standing" ] || break
    [ "$round" -lt "$max_loop" ] ||
      conclude rejected 1 "not approved by$standing after round $round, the last that --max-loop allows"
    escalate
    fix
  done
  [ -n "$not_asked" ] || conclude approved 0 "every reviewer approved tree $tree"
  conclude approved 0 "${reviewers// /, } approved tree $tree; stopped, and so not asked: ${not_asked// /, }"
}

shell_loop
