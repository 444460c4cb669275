# The command in a host's settings, which gitext joins into one line. Any change voids everyone's trust in Codex.
# It stands in single quotes in any shell, so it holds none, and no backslash. Gemini CLI fills in the environment's
# variables as it loads its settings, so it names none of those.
gx_top=@START@
[ -d "$gx_top" ] || gx_top=.
until [ -e "$gx_top/.git" ] || [ ! -d "$gx_top/.." ] || [ "$gx_top" -ef "$gx_top/.." ]; do gx_top=$gx_top/..; done
gx_dir=$gx_top/.git
if [ -f "$gx_dir" ]; then read -r gx_label gx_dir <"$gx_dir"; fi
case $gx_dir in /*|"$gx_top/.git") ;; *) gx_dir=$gx_top/$gx_dir;; esac
if [ -f "$gx_dir/commondir" ]; then gx_dir=$gx_dir/../..; fi
[ -d "$gx_dir/objects" ] || gx_dir=$(git rev-parse --git-common-dir 2>/dev/null)
if [ -n "$gx_dir" ] && [ -r "$gx_dir/gitext/shims/agent" ]; then . "$gx_dir/gitext/shims/agent"; fi
cat >/dev/null
