# shellcheck shell=sh disable=SC2013,SC2046,SC2086
# What the agents and the formatting hook of a working day do. All write one diary, which the oracle reads beside git.
# Every edit adds a line of its own to a .txt file, so those lines name a tree without the help of git or MAM.

note() { echo "${MAM_SESSION:-hook} ${JOB:--} ${KIND:--} $*" >>"$SCRIPTED_AGENT_DIR/diary"; }

# look FOLDER sets TREE to the lines, and CONFLICTS to the files that have a conflict's markers.
look() {
	TREE='' CONFLICTS=''
	for file in "$1"/*.txt; do
		while read -r line; do
			case $line in
			'<<<<<<<'*) CONFLICTS="$CONFLICTS $file" ;;
			*-by-*) TREE="$TREE $line" ;;
			esac
		done <"$file"
	done
}

# The brief names the task, and a temporary checkout if the review is of one.
read_brief() {
	TASK=task-0 FOLDER=.
	for found in $(grep -oE "Do task-[0-9]+|$HOME/[^ ]*/checkout" "$BRIEF"); do
		case $TASK:$found in
		task-0:task-*) TASK=$found ;;
		*/checkout) FOLDER=$found ;;
		esac
	done
	[ "$FOLDER" = . ] || TASK=task-hook
}

# Takes WORD and MANNER from the next line of the seat's part in the task. The last line holds for all later jobs.
read_part() {
	seat=${MAM_SESSION%%[@-]*}
	part=$SCRIPTED_AGENT_DIR/$TASK.$seat played=0
	[ ! -s "$part.played" ] || read -r played <"$part.played"
	echo $((played + 1)) >"$part.played"
	while [ "$played" -ge 0 ] && read -r word manner; do
		WORD=$word MANNER=$manner played=$((played - 1))
	done <"$part"
}

create() {
	look .
	for file in $CONFLICTS; do
		grep -e -by- "$file" >"$SCRIPTED_AGENT_DIR/$JOB.resolved"
		mv "$SCRIPTED_AGENT_DIR/$JOB.resolved" "$file"
	done
	line=$TASK-by-agent-$$ file=$TASK.txt
	[ "$WORD" != share ] || file=shared.txt
	echo "$line" >>"$file"
	note edited "$line"
	case $WORD in
	stage) git add "$file" ;;
	commit) git add "$file" && GIT_COMMITTER_NAME=agent git commit -qm Work "$file" ;;
	esac >&2
	TEXT=Done.
}

review() {
	look "$FOLDER"
	[ -z "$CONFLICTS" ] || WORD=reject
	# The person may have stashed the task's work, and no reviewer passes a task that is not there.
	case $TASK in task-0 | task-hook) ;; *) grep -qs "^$TASK-by-" ./*.txt || WORD=reject ;; esac
	note said "$WORD" $TREE shown $(sed -n 's/^+\(.*-by-.*\)/\1/p' "${BRIEF%/*}/changes.diff")
	TEXT='[VERDICT: PASS]'
	[ "$WORD" = pass ] || TEXT='[VERDICT: NOT PASS]'
}

turn() {
	read_brief
	read_part
	# A stand-in may be a custom agent, which has no way to signal a limit or a lost login.
	case $MAM_SESSION:$MANNER in *-stand-in:limited | *-stand-in:logged-out) MANNER=prompt ;; esac
	note asked "$TASK" "$MANNER"
	case $MANNER in
	limited) stop_failure rate_limit ;;
	logged-out) stop_failure authentication_failed ;;
	dying) die ;;
	esac
	if [ "$KIND" = review ]; then review; else create; fi
	[ "$MANNER" != dying-unfinished ] || die
	answer "I did $JOB." '' "$TEXT" && note answered "$TASK"
}

# A pre-commit hook that changes a file of MAM's commit, in the way that the file `untidy` names. It does so once.
format() {
	[ -n "${MAM_COMMITTING_RUN-}" ] && [ -s "$SCRIPTED_AGENT_DIR/untidy" ] || return 0
	read -r way <"$SCRIPTED_AGENT_DIR/untidy"
	: >"$SCRIPTED_AGENT_DIR/untidy"
	note formatted "$way"
	[ "$way" != refuses ] || return 1
	echo "format-by-hook-$$" >>formatted.txt
	[ "$way" = writes ] || git add formatted.txt
	[ "$way" != stages-and-fails ]
}
