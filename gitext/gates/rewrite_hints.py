"""Spells the commands that rewrite refused commits, so that the ref guard does not refuse those in turn."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.git import history
from gitext.git.history import Commit
from gitext.project.config.loading import ConfigError
from gitext.project.project import Project


def spell_rebase(commits: Sequence[Commit], oldest: Commit, *, autosquash: bool = False) -> str:
    """Returns the interactive rebase that reaches back to `oldest`, and keeps any merge among the commits."""
    command = ["git rebase --interactive"]
    if autosquash:
        command.append("--autosquash")
    if any(commit.is_merge for commit in commits):
        command.append("--rebase-merges")
    command.append(oldest.parents[0][:12] if oldest.parents else "--root")
    return " ".join(command)


def override_if_guarded(project: Project, commit: str, command: str, reason: str) -> str:
    """Puts the command under an override if the commit that it rewrites is on a default branch that forbids that."""
    return f"git repo override --reason {reason} -- {command}" if _is_guarded(project.onto(None), commit) else command


def _is_guarded(project: Project, commit: str) -> bool:
    tip = project.default_tip()
    if tip is None or not history.is_ancestor(project.repo, commit, tip):
        return False
    try:
        config = project.config_for(tip)
    except ConfigError:
        return True
    return config is not None and config.workflow != "main"
