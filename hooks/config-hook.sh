# The command of a config hook, which gitext joins into one line. It holds no absolute path, so the repository can be
# moved or copied, and it asks git for the common directory only when the usual layouts do not fit.
gitext_next= gitext_dir=${GIT_DIR:-.git}
if [ -f "$gitext_dir" ]; then read -r gitext_label gitext_dir <"$gitext_dir"; fi
if [ -f "$gitext_dir/commondir" ]; then gitext_dir=$gitext_dir/../..; fi
if [ ! -d "$gitext_dir/gitext" ]; then gitext_dir=$(git rev-parse --git-common-dir); fi
if [ -f "$gitext_dir/gitext/shims/@EVENT@" ]; then . "$gitext_dir/gitext/shims/@EVENT@"; fi
# Git appends the hook's arguments to the last command.
:
