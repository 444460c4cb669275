"""Takes back what a git command did to a checkout before its ref update was refused."""

from __future__ import annotations

import os

from gitext import files
from gitext.git.refs import object_or_none
from gitext.git.repository import Repository

# Where `git branch -m` keeps a reflog between deleting the old name and making the new one.
_RENAMED_LOG = "logs/refs/.tmp-renamed-log"
_REBASE_FOLDERS = ("rebase-merge", "rebase-apply")


def return_to_head(repo: Repository, left_at: str, *, work_tree: bool) -> None:
    """Switches from `left_at` back to HEAD as `git checkout` would: local edits stay, or nothing changes."""
    repo.run("update-index", "-q", "--refresh", ok=(0, 1))
    repo.run("read-tree", "-m", "-u" if work_tree else "-i", left_at, "HEAD")
    repo.run("update-index", "-q", "--refresh", ok=(0, 1))


def forget_operation(repo: Repository, command: str) -> None:
    """Ends a merge, cherry-pick, revert or am without touching a file, and brings back edits that it stashed."""
    if stash := repo.resolve("MERGE_AUTOSTASH"):
        repo.run("stash", "apply", "--quiet", "--index", stash)
        repo.run("update-ref", "-d", "MERGE_AUTOSTASH")
    repo.run(command, "--quit")


def abort_rebase(repo: Repository) -> None:
    repo.run("rebase", "--abort", as_user=True)


def is_replaying(repo: Repository) -> bool:
    """Says whether a rebase is replaying commits. One that only fast-forwards keeps no state for `--abort`."""
    return any(os.path.exists(os.path.join(repo.git_dir, folder, "head-name")) for folder in _REBASE_FOLDERS)


def abort_fast_forward_rebase(repo: Repository, branch: str) -> None:
    """Returns to the branch after a rebase that only fast-forwarded, and brings back edits that it stashed."""
    # `git switch` refuses while the folder that holds an autostash exists.
    repo.run("checkout", "--quiet", branch, "--", as_user=True)
    for folder in _REBASE_FOLDERS:
        path = os.path.join(repo.git_dir, folder, "autostash")
        if stash := files.read_line(path):
            repo.run("stash", "apply", "--quiet", "--index", stash)
            files.remove(path)
            repo.run("rebase", "--quit")


def renamed_tip(repo: Repository) -> str | None:
    """Returns the tip of the branch that is half-way through a rename, if it has a reflog."""
    last_entry = files.read_line(os.path.join(repo.common_dir, _RENAMED_LOG)).rpartition("\n")[2]
    return object_or_none(last_entry.split(" ")[1]) if " " in last_entry else None


def return_reflog(repo: Repository, ref: str) -> None:
    """Gives a branch back the reflog that a refused rename left in a temporary file."""
    stranded = os.path.join(repo.common_dir, _RENAMED_LOG)
    log = os.path.join(repo.common_dir, "logs", ref)
    if os.path.exists(stranded) and not os.path.exists(log):
        os.makedirs(os.path.dirname(log), exist_ok=True)
        os.rename(stranded, log)
