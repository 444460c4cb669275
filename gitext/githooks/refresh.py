"""Not one of git's hooks: a shim runs this when it sees that the installed hooks may be out of date."""

from __future__ import annotations

from gitext.install.refreshing import refresh
from gitext.project import Project


def run(project: Project, _arguments: list[str]) -> None:
    refresh(project)
