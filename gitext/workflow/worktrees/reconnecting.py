"""Mends git's links to the worktrees after the repository was moved or copied."""

from __future__ import annotations

from gitext.project import registry
from gitext.project.project import Project
from gitext.project.registry import Worktree


def displaced(project: Project) -> list[Worktree]:
    return [worktree for worktree in registry.managed(project) if worktree.is_displaced]


def reconnect(project: Project) -> None:
    """Only a person's request leads here: from inside a container, a mount looks just like a move."""
    for seen in displaced(project):
        with registry.lock(project, seen.name):
            if (worktree := registry.find(project, seen.name)) and worktree.is_displaced:
                registry.connect(project, worktree.path, worktree.checkout.git_dir)
