"""Picks the config that judges a push while the default branch has no valid one."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.git.refs import RefUpdate
from gitext.project.config.loading import ConfigError
from gitext.project.config.model import Config
from gitext.project.project import Project


def find_pushed_config(project: Project, updates: Sequence[RefUpdate]) -> Config | None:
    """Finds a valid config that the push brings, the default branch's before any other."""
    ordered = sorted(updates, key=lambda update: update.ref != project.default_ref)
    return next(filter(None, (project.valid_config_at(update.new) for update in ordered)), None)


def find_repaired_config(project: Project, updates: Sequence[RefUpdate], broken: ConfigError) -> Config:
    """Finds the pushed config that stands in for the default branch's broken one, or raises that one's error."""
    if config := find_pushed_config(project, updates):
        return config
    raise broken.replace(remediation="Repair it on a branch, which can be pushed: git repo worktree add repair-config")
