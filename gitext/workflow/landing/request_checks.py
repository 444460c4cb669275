"""Holds a pull request to the jobs of the checks with `on = "ci"`, which `finish` has left to the request's own CI."""

from __future__ import annotations

from gitext.checks import ci_files, ci_passes
from gitext.forge.model import PullRequest
from gitext.git import diffs, history
from gitext.project.config.model import Config, checks_on_ci
from gitext.project.project import Project
from gitext.text import some


def list_required(project: Project, pull: PullRequest, upstream: str, config: Config) -> list[str]:
    """Lists the checks whose jobs must pass on the head. `config` is that of the base, which is at `upstream`.

    A job goes by the head's own config and workflow, so whoever merges is warned if the request changes those.
    """
    before = _list_gating(config)
    fork_point = history.merge_base(project.repo, upstream, pull.head) if before else None
    proposed = project.valid_config_at(pull.head) or config
    if fork_point is None:
        return _list_gating(proposed)
    # Only what the request itself changes counts, and not what the base has gained since.
    inherited = project.valid_config_at(fork_point) or config
    changed = (change.path for change in diffs.between(project.repo, fork_point, pull.head))
    unedited = ci_files.take_edited_off_ci(project.repo, inherited, fork_point, changed)
    had = _list_gating(inherited)
    kept = ci_passes.select_on_ci(project, pull.head, unedited, had)
    if altered := [name for name in had if name not in kept]:
        project.listener.warn(f"Pull request {pull.number} changes how CI runs {some(altered)}. Review that change.")
    own = _list_gating(proposed)
    added, removed = set(own) - set(had), set(had) - set(own)
    return sorted(added.union(before) - removed)


def _list_gating(config: Config) -> list[str]:
    return [name for name in checks_on_ci(config) if {"finish", "push"} & set(config.checks[name].stages)]
