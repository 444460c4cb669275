"""Finds the new commits that a push does not answer for, because nobody could still reword them."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.git import history
from gitext.git.history import Commit
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord


def find_before_adoption(project: Project, default_tip: str | None) -> set[str]:
    """Lists the commits that the default branch had before it first held a config."""
    changes = history.mainline_commits_touching(project.repo, CONFIG_PATH, default_tip) if default_tip else []
    parent = project.repo.resolve(f"{changes[-1]}^") if changes else None
    return set(history.commit_ids(project.repo, [parent])) if parent else set()


def find_landed(project: Project, commits: Sequence[Commit], *, for_default_branch: bool) -> set[str]:
    """Picks the commits that `finish` landed. It judged them by the config of that day, or recorded an override.

    A landing on another branch went by that branch's config, so it excuses nothing on the default branch.
    """
    parents = {commit.id: commit.parents for commit in commits}
    found = set()
    for landing in store.read_many(project, LandingRecord, parents):
        if landing.onto and for_default_branch:
            continue
        commit: str | None = landing.subject
        while commit in parents and commit != landing.base:
            found.add(commit)
            commit = next(iter(parents[commit]), None) if landing.base else None
    return found
