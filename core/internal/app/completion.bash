# shellcheck shell=bash
_mam_complete() {
  local current=${COMP_WORDS[COMP_CWORD]} index=0 candidate
  local -a request
  request=()
  COMPREPLY=()
  while [ "$index" -lt "$COMP_CWORD" ]; do
    # After --, mam would not complete the command but run it.
    [ "${COMP_WORDS[index]}" != -- ] || return 0
    request+=("${COMP_WORDS[index]}")
    index=$((index + 1))
  done
  [ "${COMP_WORDS[index - 1]}" != -C ] || return 0
  case $current in -*) request+=(-) ;; esac
  while IFS= read -r candidate; do
    case $candidate in "$current"*) COMPREPLY+=("$(printf %q "$candidate")") ;; esac
  done < <(MAM_COMPLETING=1 SHELL=bash "${request[@]}" --generate-bash-completion 2>/dev/null) # portable: never empty
}
complete -o default -F _mam_complete mam
