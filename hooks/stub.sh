#!/bin/sh
# Written by gitext. The hook that was here before is in ../hooks.before-gitext, and still runs.
gitext_dir=${0%/*}/.. gitext_next=${0%/*}/../hooks.before-gitext/@EVENT@
if [ -f "$gitext_dir/gitext/shims/@EVENT@" ]; then . "$gitext_dir/gitext/shims/@EVENT@"; fi
if [ -x "$gitext_next" ]; then exec "$gitext_next" "$@"; fi
# End of gitext's lines.
