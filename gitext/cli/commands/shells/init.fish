# Git 2.52 has a built-in `git repo`. Its own subcommands still reach it; all others reach gitext.
function git
    set -l place 1
    while string match -q -- '-*' "$argv[$place]"
        if contains -- $argv[$place] -C -c --git-dir --work-tree --namespace --config-env
            set place (math $place + 1)
        end
        set place (math $place + 1)
    end
    set -l next (math $place + 1)
    if test "$argv[$place]" = repo; and not contains -- "$argv[$next]" info structure
        set argv[$place] ext
    end
    command git $argv
end

function __gitext_complete
    set -l words (commandline -opc)
    while set -q words[1]; and not string match -qr -- '^(.*git-)?(repo|ext)$' $words[1]
        set -e words[1]
    end
    set -e words[1]
    set -l current (commandline -ct)
    git-ext shell-init fish --complete -- $words "$current" 2>/dev/null
end
complete -c git-repo -a '(__gitext_complete)'
complete -c git-ext -a '(__gitext_complete)'
complete -c git -n '__fish_seen_subcommand_from repo ext' -a '(__gitext_complete)'
