function _mam_complete
    set -l request (commandline -opc)
    # After --, mam would not complete the command but run it.
    contains -- -- $request; and return
    string match -q -- '-*' (commandline -ct); and set -a request -
    env MAM_COMPLETING=1 SHELL=bash $request --generate-bash-completion 2>/dev/null
end
complete -c mam -f -a '(_mam_complete)'
# A word that looks like a path, and the value of these flags, is completed as a file.
complete -c mam -n 'string match -qr "[/.~]" -- (commandline -ct)' -F
complete -c mam -n 'string match -qr -- "^(-C|--from|--.*-file)\$" (commandline -opc)[-1]' -F
