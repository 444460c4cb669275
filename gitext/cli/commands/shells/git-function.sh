# Git 2.52 has a built-in `git repo`. Its own subcommands still reach it; all others reach gitext.
function git {
    local -a options
    options=()
    while [ $# -gt 1 ]; do
        case $1 in
        -C | -c | --git-dir | --work-tree | --namespace | --config-env) options+=("$1" "$2") && shift 2 ;;
        -*) options+=("$1") && shift ;;
        *) break ;;
        esac
    done
    case "${1-} ${2-}" in
    "repo info" | "repo structure") ;;
    "repo "*) shift && set -- ext "$@" ;;
    esac
    command git ${options[@]+"${options[@]}"} "$@"
}
