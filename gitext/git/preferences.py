"""Follows the user's git settings for what gitext does itself: file permissions and the editor."""

from __future__ import annotations

import os
import stat
import subprocess

from gitext.errors import EnvironmentFailure
from gitext.git.repository import Repository


def follow_sharing(repo: Repository) -> None:
    """Gives gitext's files the permissions that git gives its own in a repository that several accounts share.

    It widens this process's umask, or the first account to make a folder of locks would shut the others out.
    """
    mode = os.stat(repo.common_dir).st_mode
    if mode & stat.S_IWGRP and _is_shared(repo):
        os.umask(os.umask(0o077) & ~mode)


def _is_shared(repo: Repository) -> bool:
    return repo.is_enabled("core.sharedrepository") and repo.setting("core.sharedrepository") != "umask"


def open_editor(repo: Repository, path: str) -> None:
    """Opens a file in the editor that git would use, and waits for it."""
    editor = repo.run("var", "GIT_EDITOR").text
    # As in git, the setting is a shell command and the path is an argument to it.
    if subprocess.run(["sh", "-c", f'{editor} "$@"', editor, path], stdout=2).returncode:
        raise EnvironmentFailure(
            "EDITOR_FAILED",
            f"The editor ({editor}) failed.",
            remediation="Name another: git config core.editor COMMAND",
        )
