# Runs gitext's part, then the hook that git would have run without gitext. $gitext_next names that one, and is unset
# where git runs it by itself.

# `doctor` asks whether git gets this far. The hook then fails, so that the variable lets nothing through.
if [ -n "$GITEXT_PROBE" ]; then
    gitext_run probe "$gitext_event"
    exit 1
fi

# A pull can bring a new config, and other tools replace hook files, with no gitext command to notice.
if [ "$gitext_event $1" = "reference-transaction committed" ]; then
    if { [ -d .git ] && [ .repo/config.toml -nt "$gitext_stamp" ]; } ||
        { [ .repo/packages -nt "$gitext_stamp" ] && [ -d .git ]; } ||
        [ "$gitext_state/default-branch" -nt "$gitext_stamp" ] ||
        { [ -n "$gitext_next" ] && {
            [ "$gitext_dir/hooks" -nt "$gitext_stamp" ] ||
                [ "$gitext_dir/hooks/commit-msg" -nt "$gitext_stamp" ] ||
                [ ! "$gitext_dir" -ef "$gitext_installed_in" ]
        }; }; then
        gitext_refresh
    fi
fi

# git-lfs will not install its pre-push over ours, and without it a push would leave the large files behind.
if [ "$gitext_event" = pre-push ] && [ -n "$gitext_next" ] && [ ! -x "$gitext_next" ] &&
    [ -d "$gitext_dir/lfs/objects" ]; then
    gitext_next=gitext_push_lfs
    gitext_push_lfs() { [ -z "$(git config filter.lfs.clean)" ] || git lfs pre-push "$@"; }
elif [ ! -x "$gitext_next" ]; then
    gitext_hook "$@"
    exit
fi

# The dot keeps the last newline, which the shell would drop.
gitext_input=$(cat && echo .)
printf %s "${gitext_input%.}" | (gitext_hook "$@") || exit
printf %s "${gitext_input%.}" | "$gitext_next" "$@"
exit
