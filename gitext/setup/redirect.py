"""Points core.hooksPath at a folder of gitext's own, for git before 2.54 where another hooks folder is in use.

That folder may be global, tracked, or missing from new worktrees, so nothing is written there: ours forwards to it.
"""

from __future__ import annotations

import os

from gitext import files
from gitext.git import worktrees
from gitext.git.hooks import quote_config_value, quote_gitdir_condition
from gitext.project.project import Project
from gitext.setup.shims import STUB_MARK, read_sh, write_if_changed
from gitext.setup.stamp import Installation

FOLDER = "gitext/redirect"

_ALWAYS_FORWARDED = (
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg"),
    *("commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "pre-auto-gc"),
    *("post-rewrite", "reference-transaction"),
)
# These are rare, or run very often, or change what git does merely by existing.
_FORWARDED_IF_PRESENT = (
    *("pre-receive", "update", "proc-receive", "post-receive", "post-update", "push-to-checkout", "post-index-change"),
    *("sendemail-validate", "p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)
_EVENTS = (*_ALWAYS_FORWARDED, *_FORWARDED_IF_PRESENT)


def write_folder(project: Project, installed: Installation) -> str:
    """Writes the folder, and returns the git config that selects it."""
    folder = project.state("redirect")
    base = worktrees.main_root(project.repo) or project.repo.common_dir
    others = os.path.join(base, installed.other_hooks or os.path.join(project.repo.common_dir, "hooks"))
    write_if_changed(f"{folder}/other-hooks", f"{installed.other_hooks}\n")
    for event in _EVENTS:
        _rescue_foreign_hook(project, event)
        if event in _ALWAYS_FORWARDED or event in installed.events or os.path.exists(f"{others}/{event}"):
            write_if_changed(f"{folder}/{event}", read_sh("forward.sh", event), executable=True)
        else:
            files.remove(f"{folder}/{event}")

    # Only an absolute path serves every worktree. In a moved or copied repository the condition fails, and the
    # relative path serves the main checkout until the first hook that runs there writes this again.
    write_if_changed(f"{folder}/absolute.gitconfig", f"[core]\nhooksPath = {quote_config_value(folder)}\n")
    conditions = [quote_gitdir_condition(project.repo.common_dir + ending) for ending in ("", "/")]
    return f"[core]\nhooksPath = {quote_config_value(os.path.relpath(folder, base))}\n" + "".join(
        f"[includeIf {condition}]\npath = redirect/absolute.gitconfig\n" for condition in conditions
    )


def remove_folder(project: Project) -> None:
    folder = project.state("redirect")
    if os.path.isdir(folder):
        own_names = (*_EVENTS, "other-hooks", "absolute.gitconfig")
        files.remove_drafts(*(f"{folder}/{name}" for name in own_names))
        for event in _EVENTS:
            _rescue_foreign_hook(project, event)
        for name in os.listdir(folder):
            if name in own_names or STUB_MARK.decode() in files.read_loosely(f"{folder}/{name}"):
                os.unlink(f"{folder}/{name}")
            else:
                _rescue_foreign_entry(project, name)
        os.rmdir(folder)


def is_placed(project: Project, event: str) -> bool:
    return files.read_bytes(project.state("redirect", event)) == read_sh("forward.sh", event).encode()


def _rescue_foreign_hook(project: Project, event: str) -> None:
    """Moves a hook that another tool wrote into gitext's folder to `.git/hooks`.

    That happens when the tool installs into core.hooksPath.
    """
    path = project.state("redirect", event)
    content = files.read_bytes(path)
    if content is None or STUB_MARK in content:
        return
    target = os.path.join(project.repo.common_dir, "hooks", event)
    while files.read_bytes(target) not in (None, content):
        target += ".new"
    files.write_atomically(target, content, 0o777)
    os.unlink(path)
    project.listener.warn(f"Another tool wrote its {event} hook into gitext's folder. It is now {target}")


def _rescue_foreign_entry(project: Project, name: str) -> None:
    """Moves a file or folder that is no hook, such as a hook's library, from gitext's folder to `.git/hooks`."""
    target = os.path.join(project.repo.common_dir, "hooks", name)
    while os.path.lexists(target):
        target += ".new"
    files.make_folder(os.path.dirname(target))
    os.rename(project.state("redirect", name), target)
    project.listener.warn(f"Another tool wrote {name} into gitext's folder. It is now {target}")
