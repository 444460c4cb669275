"""Finds and removes landing worktrees, which live in the user's cache folder, outside every checkout."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Callable

from gitext import files
from gitext.errors import EnvironmentFailure
from gitext.git import worktrees
from gitext.project.project import Project

_FOLDER = os.path.join("gitext", "landing")
_PREFIX = "gitext-landing-"
_ORPHAN_SECONDS = 86400


def name_of(project: Project, number: int) -> str:
    """Returns the name of a landing worktree's folder, and of the lock that its user holds.

    Each target has its own, or its files and its setup would be redone whenever another had used them.
    """
    return name_for_target(project, f"{_PREFIX}{number}")


def name_for_target(project: Project, name: str) -> str:
    """Returns the name of the view's own copy of something that each target has."""
    return f"{name}-{zlib.crc32(os.fsencode(project.target)):08x}" if project.target else name


def folder_for(project: Project) -> str:
    """Returns the folder that holds this clone's landing worktrees."""
    common_dir = project.repo.common_dir
    main = worktrees.main_root(project.repo)
    for cache in (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")):
        # Tools look in parent folders, where they would find the checkout's files.
        if os.path.isabs(cache) and not (main and files.is_within(os.path.realpath(cache), main)):
            label = "".join(filter(str.isalnum, os.path.basename(main or common_dir)))[:40]
            return os.path.join(os.path.realpath(cache), _FOLDER, f"{label}-{zlib.crc32(os.fsencode(common_dir)):08x}")
    raise EnvironmentFailure(
        "NO_CACHE_FOLDER",
        "Checks need a cache folder outside this checkout, and yours is inside it.",
        remediation="Set XDG_CACHE_HOME to a folder outside it, then run the same command again.",
    )


def is_landing_worktree(path: str) -> bool:
    """Tells by the path's shape, which holds after the repository has moved or the cache setting has changed."""
    folder, name = os.path.split(path)
    return name.startswith(_PREFIX) and os.path.dirname(folder).endswith(os.sep + _FOLDER)


def remove_landing_worktrees(project: Project, before_each: Callable[[str], None] | None = None) -> None:
    """Removes all landing worktrees, each once the checks that are running in it have ended."""
    for checkout in worktrees.checkouts(project.repo):
        if is_landing_worktree(checkout.path):
            name = os.path.basename(checkout.path)
            with project.lock(name):
                if before_each and checkout.exists and not _is_another_accounts(checkout.path):
                    before_each(checkout.path)
                discard(project, name)


def discard(project: Project, name: str) -> None:
    """Removes the landing worktree of this name, wherever it was made. The caller holds its lock."""
    with project.registry_lock():
        found = [
            checkout
            for checkout in worktrees.checkouts(project.repo)
            if os.path.basename(checkout.path) == name
            and is_landing_worktree(checkout.path)
            and not _is_another_accounts(checkout.path)
        ]
        for checkout in found:
            files.delete(checkout.git_dir)
    for checkout in found:
        # A copy of a repository lists the original's worktrees too.
        if _is_orphan(checkout.path):
            files.delete(checkout.path)


def remove_orphans(folder: str) -> None:
    """Deletes the landing worktrees, beside this clone's `folder`, of repositories that no longer exist."""
    parent = os.path.dirname(folder)
    for clone in (os.path.join(parent, name) for name in files.names_in(parent)):
        try:
            # A recent one may be half made.
            is_old = clone != folder and time.time() - os.path.getmtime(clone) > _ORPHAN_SECONDS
            if is_old and all(_is_orphan(os.path.join(clone, name)) for name in files.names_in(clone)):
                files.delete(clone)
        except OSError:
            # Another repository's gate is at the same job.
            continue


def _is_another_accounts(path: str) -> bool:
    """Tells whether another account owns the worktree.

    In a shared repository each account has landing worktrees of its own, in a folder that no other can enter.
    """
    try:
        return os.stat(os.path.dirname(path)).st_uid != os.geteuid()
    except OSError as error:
        return isinstance(error, PermissionError)


def _is_orphan(path: str) -> bool:
    link = os.path.join(path, ".git")
    git_dir = files.read_line(link).removeprefix("gitdir: ") if os.path.isfile(link) else ""
    return not (git_dir and os.path.isdir(os.path.join(path, git_dir)))
