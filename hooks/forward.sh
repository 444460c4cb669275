#!/bin/sh
# Written by gitext. Runs gitext's hook, if it has one, and then the one that git would have run without gitext.
gitext_dir=${0%/*}/../..
gitext_shims=$gitext_dir/gitext/shims

# husky sets core.hooksPath whenever packages are installed.
if [ "$gitext_dir/config" -nt "$gitext_shims/installed" ] && [ -z "$GITEXT_PROBE" ] &&
    [ -f "$gitext_shims/refresh" ]; then
    (. "$gitext_shims/refresh")
fi

read -r gitext_next <"${0%/*}/other-hooks"
gitext_next=${gitext_next:-$gitext_dir/hooks}/@EVENT@
if [ -f "$gitext_shims/@EVENT@" ]; then . "$gitext_shims/@EVENT@"; fi
if [ -x "$gitext_next" ]; then exec "$gitext_next" "$@"; fi
