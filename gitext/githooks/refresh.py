"""Not one of git's hooks: a shim runs this when it sees that the installed hooks may be out of date."""

from __future__ import annotations

from gitext.project.project import Project
from gitext.setup.refresh import refresh_hooks


def run(project: Project, _arguments: list[str]) -> None:
    refresh_hooks(project)
