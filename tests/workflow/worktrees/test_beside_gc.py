import os
import shutil

# The moment is too short to hit with a real gc, so every other `worktree add` ends as git's does then.
PRUNED = """#!/bin/sh
case "$*" in *"worktree add"*)
    if mkdir ~/pruned 2>/dev/null; then
        echo "fatal: could not open '.git/worktrees/a/locked' for writing: No such file or directory" >&2
        exit 128
    fi
    rmdir ~/pruned
esac
exec {git} "$@"
"""


def test_a_worktree_is_made_although_gc_pruned_its_first_admin_directory(plain, home, monkeypatch):
    plain.adopt('[checks.test]\nrun = "true"\n')
    (home / "git").write_text(PRUNED.format(git=shutil.which("git")))
    (home / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(home), prepend=os.pathsep)

    plain.worktree("a").commit({"a": "landed"}).finish()

    assert plain.read("a", "main") == "landed"
