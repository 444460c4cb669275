# Many calls are for a state that needs nothing, and reading the rest of this script would be a quarter of their time.
case $1 in
aborted | preparing) [ -x "$gitext_next" ] || [ -f "$gitext_dir/gitext/guard/follow-up" ] || [ -n "$GITEXT_PROBE" ] || exit 0 ;;
esac
