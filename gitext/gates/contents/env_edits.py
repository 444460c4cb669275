"""Finds the commits that edit `.repo/env.toml`, and holds them against the rule for sealed values."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.gates.contents import sealed_values
from gitext.gates.contents.sealed_values import judge_sealed_values
from gitext.git import history
from gitext.git.history import Commit
from gitext.project.project import Project
from gitext.project.sealed.model import ENV_PATH


def judge_env_edits(project: Project, commits: Sequence[Commit], onto: str | None = None) -> None:
    if editing := find_env_edits(project, commits):
        judge_sealed_values(project, commits, editing, onto)


def judge_replayed(project: Project, base: str, tip: str) -> None:
    """Judges replayed commits, where a value and a removal that each passed alone can meet for the first time."""
    before, after = (project.repo.resolve(f"{commit}:{ENV_PATH}") for commit in (base, tip))
    if before != after:
        judge_env_edits(project, history.commits(project.repo, [tip], [base]))


def removes_reader(project: Project, commits: Sequence[Commit]) -> bool:
    """Says whether one of the commits takes a scope away from a key."""
    editing = [commit for commit in find_env_edits(project, commits) if len(commit.parents) == 1]
    if not editing:
        return False

    return any(sealed_values.removes_reader(project, commit.parents[0], commit.id) for commit in editing)


def find_env_edits(project: Project, commits: Sequence[Commit]) -> list[Commit]:
    """Picks the commits that edit the file. A merge counts if its file differs from that of any parent."""
    repo = project.repo
    parents = {parent for commit in commits for parent in commit.parents}
    own = {commit.id for commit in commits}
    if not any(repo.find_each(f"{end}:{ENV_PATH}" for end in own ^ parents)):
        return []
    names = sorted(own | parents)
    found = repo.find_each(f"{name}:{ENV_PATH}" for name in names)
    blobs = {name: blob.id for name, blob in zip(names, found, strict=True) if blob}
    return [
        commit
        for commit in commits
        if commit.id in blobs and {blobs.get(parent) for parent in commit.parents} != {blobs[commit.id]}
    ]
