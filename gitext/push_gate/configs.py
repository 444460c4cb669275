"""Picks the configs that judge a push."""

from __future__ import annotations

from gitext.config.loading import ConfigError
from gitext.policy.push import Protection, RefRules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitext.config.model import Config
    from gitext.git.refs import RefUpdate
    from gitext.project import Project


def first_pushed(project: Project, updates: Sequence[RefUpdate]) -> Config | None:
    """A valid config that the push brings, the default branch's before any other."""
    ordered = sorted(updates, key=lambda update: update.ref != project.default_ref)
    return next(filter(None, (project.valid_config_at(update.new) for update in ordered)), None)


def repairing(project: Project, updates: Sequence[RefUpdate], broken: ConfigError) -> Config:
    """While the default branch's config is broken, a push that holds a valid one is judged by that."""
    if config := first_pushed(project, updates):
        return config
    broken.remediation = "Repair it on a branch, which can be pushed: git repo worktree add repair-config"
    raise broken


def protection(project: Project, config: Config, published: Config | None) -> Protection:
    """The workflow is the one that the remote has already, or the commit that changes it could never be pushed."""
    rules = RefRules(
        default_branch=project.default_branch,
        protected=tuple({each.push.protected for each in (config, published or config)}),
        movable_tags=(published or config).push.movable_tags,
        needs_pull_request=published is not None and published.workflow == "pull-request",
    )
    return Protection(rules, project.cache)
