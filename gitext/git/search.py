"""Asks git which repository a folder is in. An entry point asks first, and imports the rest while git answers."""

from __future__ import annotations

import os

from gitext.errors import EnvironmentFailure
from gitext.git.process import Git
from gitext.value import Value

_QUESTIONS = ("--show-object-format", "--git-common-dir", "--git-dir", "--show-toplevel")


class Place(Value):
    common_dir: str
    git_dir: str
    root: str | None
    object_format: str


class Search:
    """A failure is raised only when the answer is wanted, as some commands need no repository."""

    def __init__(self, start: str = ".") -> None:
        self._outcome: Git | Place | Exception
        try:
            self._outcome = Git(["-C", start, "rev-parse", "--path-format=absolute", *_QUESTIONS], os.environ).spare()
        except (EnvironmentFailure, OSError) as failure:
            self._outcome = failure

    def place(self) -> Place:
        if isinstance(self._outcome, Git):
            self._outcome = _answer(self._outcome)
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


def _answer(git: Git) -> Place | EnvironmentFailure:
    answer = git.finish()
    # Where there is no work tree, git answers the first three questions and then fails.
    if len(answer.lines) < 3:
        remediation = "Change into your repository, or make one with: git init"
        if "gitext/hooks.gitconfig" in answer.stderr:
            remediation = "Delete the damaged file that git names, then run: git repo doctor --fix"
        return EnvironmentFailure(
            "NOT_A_REPOSITORY",
            "This is not a git repository that git can open.",
            details=answer.stderr.splitlines(),
            remediation=remediation,
        )
    object_format, common_dir, git_dir, *top = answer.lines
    # A push runs its hooks inside the git directory, which git then takes for the work tree.
    root = top[0] if top and top[0] != git_dir else None
    return Place(common_dir=common_dir, git_dir=git_dir, root=root, object_format=object_format)
