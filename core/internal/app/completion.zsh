#compdef mam
_mam() {
  local -a request candidates
  request=("${(@Q)words[1,CURRENT-1]}")
  # After --, mam would not complete the command but run it.
  if (( ! ${request[(Ie)--]} )) && [[ $request[-1] != -C ]]; then
    [[ $PREFIX != -* ]] || request+=(-)
    candidates=(${(f)"$(MAM_COMPLETING=1 SHELL=bash "${request[@]}" --generate-bash-completion 2>/dev/null)"})
  fi
  compadd -a candidates || _files
}
# As a file in fpath this text is the body of _mam. Given to eval, it has to register that function.
if [[ $funcstack[1] == _mam ]]; then _mam "$@"; else compdef _mam mam; fi
