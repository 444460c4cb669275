"""Finds the two ends of a range and the history between them, in a clone that may hold next to nothing."""

from __future__ import annotations

from gitext.errors import NoAnswer, UsageError
from gitext.git import history, refs, remotes
from gitext.project.project import Project
from gitext.value import Value

_FIRST_STEP = 16
_EXAMPLE = "git repo verify origin/main..HEAD"


class Ends(Value):
    base: str | None
    tip: str


def locate(project: Project, revisions: str) -> Ends:
    """Resolves `A..B`, and fetches what the clone lacks of it.

    An empty side is HEAD. An A of zeros, as forges give for a new branch, is the default branch.
    """
    start, dots, end = revisions.strip().partition("..")
    if not dots or end.startswith("."):
        raise UsageError("USAGE", f'"{revisions}" is not a range of the form A..B.', remediation=_EXAMPLE)
    clone = _Clone(project)
    tip = clone.commit_named(end or "HEAD")
    first_push = len(start) >= len("0000000") and refs.object_or_none(start) is None
    base = clone.default_tip() if first_push else clone.commit_named(start or "HEAD")
    while _is_cut_short(project, base, tip):
        if not clone.deepen():
            raise NoAnswer(
                "HISTORY_MISSING",
                "This shallow clone lacks part of the range, and no remote gave it.",
                remediation="git fetch --unshallow",
            )
    return Ends(base=base, tip=tip)


class _Clone:
    """Resolves names in a clone, and fetches what is missing from its remote."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._repo = project.repo
        self._remote = project.remote
        self._step = _FIRST_STEP

    def commit_named(self, name: str) -> str:
        stem = name.replace("^", "~").partition("~")[0]
        start = self._repo.resolve(stem) or self._fetch_named(stem)
        while start:
            if commit := self._repo.resolve(f"{start}{name.removeprefix(stem)}^{{commit}}"):
                return commit
            if stem == name or not self.deepen():
                break
        raise UsageError(
            "REVISION_UNKNOWN",
            f'"{name}" is not a commit in this clone or on its remote.',
            fields={"revision": name},
            remediation=f"Name a branch, a tag or a full commit id, as in: {_EXAMPLE}",
        )

    def default_tip(self) -> str | None:
        if self._remote is None:
            return self._project.default_tip()
        return self._fetch_named("HEAD") or self._fetch_named(self._project.default_branch)

    def deepen(self) -> bool:
        """Fetches twice as much history as last time, so a long range takes few fetches and a short one little."""
        step, self._step = self._step, self._step * 2
        return self._remote is not None and remotes.deepen(self._repo, self._remote, step)

    def _fetch_named(self, name: str) -> str | None:
        if self._remote is None or not name.isprintable():
            return None
        if len(name) == len(self._repo.null_id) and not name.strip("0123456789abcdef"):
            found: str | None = name
        else:
            there = name.removeprefix("refs/remotes/").removeprefix(f"{self._remote}/")
            found = self._repo.resolve(f"refs/remotes/{self._remote}/{there}")
            found = found or remotes.resolve_on_remote(self._repo, self._remote, there)
        if found:
            remotes.fetch_object(self._repo, self._remote, found)
        return found and self._repo.resolve(found)


def _is_cut_short(project: Project, base: str | None, tip: str) -> bool:
    """Says whether more history could add commits to the range, or show that the base has some of them."""
    boundary = remotes.shallow_boundary(project.repo)
    if not boundary:
        return False
    commits = history.commits(project.repo, [tip], [base] if base else [])
    inside = {commit.id for commit in commits}
    if inside & boundary:
        return True
    if base is None:
        return False
    # The base's unseen history can reach into the range only through a boundary that is not behind the range's start.
    starts = {commit.parents for commit in commits if inside.isdisjoint(commit.parents)}
    return any(boundary.intersection(history.commit_ids(project.repo, [base], parents)) for parents in starts)
