"""Which refs hold records, and which of them can exist side by side.

Keeps a plain `git fetch` away from this clone's records.

Guides to git notes recommend the refspec `+refs/notes/*:refs/notes/*`. With it a fetch overwrites records that are not
shared yet, and `--prune` deletes them.
"""

from __future__ import annotations

from collections.abc import Iterable

from gitext.git import ref_transfer, refs
from gitext.project.project import Project

# `records.model` has this too, and would bring json onto the path of every push.
NOTES = "refs/notes/repo/"
DOCUMENTS = "refs/repo/"
PLANS = "refs/repo/plans/"
PREFIXES = (NOTES, DOCUMENTS)

_LONGEST = 200
_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/")


def is_record_ref(ref: str) -> bool:
    """Whether gitext shares this ref. One with any other name is not protected either, so it can be deleted."""
    is_placed = ref.startswith(DOCUMENTS) or (ref.startswith(NOTES) and "/" not in ref.removeprefix(NOTES))
    return is_placed and len(ref) <= _LONGEST and _CHARACTERS.issuperset(ref) and "/-" not in ref


class Namespace:
    """Ref names as files would hold them: no name is another's folder, and on macOS case tells none apart."""

    def __init__(self, refs: Iterable[str]) -> None:
        self._refs: set[str] = set()
        self._files: set[str] = set()
        self._folders: set[str] = set()
        for ref in refs:
            self.add(ref)

    def add(self, ref: str) -> None:
        self._refs.add(ref)
        self._files.add(ref.lower())
        self._folders.update(_folders_of(ref))

    def admits(self, ref: str) -> bool:
        is_taken = ref.lower() in self._files or ref.lower() in self._folders
        return ref in self._refs or not (is_taken or self._files.intersection(_folders_of(ref)))


def _folders_of(ref: str) -> list[str]:
    parts = ref.lower().split("/")
    return ["/".join(parts[:length]) for length in range(1, len(parts))]


def shield_records(project: Project) -> None:
    """Adds a negative refspec beside each one that would write to a record ref. A mirror is meant to be overwritten."""
    repo = project.repo
    for remote in refs.remotes(repo):
        refspecs = repo.settings.get(f"remote.{remote}.fetch", [])
        wanted = dict.fromkeys(exclusion for refspec in refspecs for exclusion in _exclusions(refspec))
        for exclusion in wanted:
            if exclusion not in refspecs and not repo.is_enabled(f"remote.{remote}.mirror"):
                ref_transfer.add_fetch_refspec(repo, remote, exclusion)
                project.listener.warn(f"Added {exclusion} to remote.{remote}.fetch, so that a fetch spares records.")


def _exclusions(refspec: str) -> list[str]:
    source, _, destination = refspec.removeprefix("+").partition(":")
    if destination.startswith(PREFIXES):
        return [f"^{source}"]
    stem = destination.removesuffix("*")
    covered = [prefix for prefix in PREFIXES if destination.endswith("*") and prefix.startswith(stem)]
    return ["^" + source.replace("*", f"{prefix.removeprefix(stem)}*") for prefix in covered]
