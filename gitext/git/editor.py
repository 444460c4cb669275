"""Opens a file in the editor that git would use."""

from __future__ import annotations

import subprocess

from gitext.errors import EnvironmentFailure
from gitext.git.repository import Repository


def edit(repo: Repository, path: str) -> None:
    editor = repo.run("var", "GIT_EDITOR").text
    # As in git, the setting is a shell command and the path is an argument to it.
    if subprocess.run(["sh", "-c", f'{editor} "$@"', editor, path], stdout=2).returncode:
        raise EnvironmentFailure(
            "EDITOR_FAILED",
            f"The editor ({editor}) failed.",
            remediation="Name another: git config core.editor COMMAND",
        )
