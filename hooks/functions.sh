# What every shim can call. gitext writes its variables above this, and the hook's own part below.

gitext_state=$gitext_dir/gitext
gitext_stamp=$gitext_state/shims/installed

gitext_is_present() {
    [ -x "$gitext_python" ] && [ -f "$gitext_package/githooks/main.py" ]
}

gitext_run() {
    if ! gitext_is_present; then
        gitext_warn_once
    elif [ -f "$gitext_package/githooks/$gitext_module.py" ] || [ "$1" != "$gitext_event" ]; then
        "$gitext_python" -I -S -X utf8 -c "$gitext_program" "$@"
    fi
}

# One git command runs several hooks, and they all have it as their parent.
gitext_warn_once() {
    { read -r gitext_warned <"$gitext_state/shims/warned"; } 2>/dev/null
    [ "$gitext_warned" != "$PPID" ] || return 0
    { echo "$PPID" >"$gitext_state/shims/warned"; } 2>/dev/null
    gitext_shims=$(CDPATH= cd "$gitext_state/shims" && pwd)
    printf '%s\n' >&2 \
        "warning: gitext is no longer at $gitext_package, so its hooks check nothing." \
        "hint: Install gitext again and run 'git-repo init', or end this warning with: rm -r '$gitext_shims'"
}

gitext_refresh() {
    if gitext_is_present; then
        gitext_run refresh </dev/null
    fi
    return 0
}
