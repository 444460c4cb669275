"""Asks the shell that started gitext to change folder, which no program can do for it.

The functions of `shell-init` name an empty file and their current folder. If the file holds a path afterwards, they
change there. They read the path as data, and never run it.
"""

from __future__ import annotations

import contextlib
import os

from gitext.cli.removed_folder import find_home
from gitext.git.repository import Repository
from gitext.text import shell_word


class UserShell:
    """The shell that runs this command. Its variables are taken away, so that no child can move it."""

    def __init__(self) -> None:
        self._file = os.environ.pop("GITEXT_CD_FILE", "")
        self._folder = os.environ.pop("GITEXT_CD_FROM", "")
        self._has_moved = False

    @property
    def can_move(self) -> bool:
        # After Ctrl-Z the function has gone on, and deleted the file.
        return os.path.isfile(self._file)

    def move_to(self, folder: str) -> None:
        with open(self._file, "r+b") as file:
            file.write(os.fsencode(folder) + b"\0")
        self._has_moved = True

    def leave_removed_folder(self, repo: Repository) -> None:
        """Moves the shell to the main checkout if its folder is gone. A failure must not change the exit status."""
        if self._will_go_home() and not self._has_moved:
            with contextlib.suppress(OSError):
                self.move_to(find_home(repo))

    def point_home(self, repo: Repository) -> list[str]:
        """Says where to go, or where the shell is going, if a clean-up has removed the current folder."""
        if self._will_go_home():
            return [f"This folder is gone now. Changing to {find_home(repo)}"]
        if not repo.root or os.path.exists(repo.root):
            return []
        return [f"This folder is gone now: cd {shell_word(find_home(repo))}"]

    def _will_go_home(self) -> bool:
        return self.can_move and not os.path.isdir(self._folder)
