"""Says which refs hold records and which of them can exist side by side, and keeps a plain fetch away from them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from gitext.git import ref_transfer, refs
from gitext.project.project import Project
from gitext.project.records.model import NOTES_PREFIX

DOCUMENTS = "refs/repo/"
PLANS = "refs/repo/plans/"
PREFIXES = (NOTES_PREFIX, DOCUMENTS)

_LONGEST = 200
_ALLOWED_NAME = re.compile(r"[A-Za-z0-9._/-]+")


def is_record_ref(ref: str) -> bool:
    """Says whether gitext shares this ref. One with any other name is not protected either, so it can be deleted."""
    is_placed = ref.startswith(DOCUMENTS) or (
        ref.startswith(NOTES_PREFIX) and "/" not in ref.removeprefix(NOTES_PREFIX)
    )
    return is_placed and len(ref) <= _LONGEST and bool(_ALLOWED_NAME.fullmatch(ref)) and "/-" not in ref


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
        self._folders.update(_list_folders(ref))

    def admits(self, ref: str) -> bool:
        """Says whether the name is here already or can be added without a clash."""
        is_taken = ref.lower() in self._files or ref.lower() in self._folders
        return ref in self._refs or not (is_taken or self._files.intersection(_list_folders(ref)))


def _list_folders(ref: str) -> list[str]:
    parts = ref.lower().split("/")
    return ["/".join(parts[:length]) for length in range(1, len(parts))]


def shield_records(project: Project) -> None:
    """Adds a negative refspec beside each one that would write to a record ref.

    Guides to git notes recommend `+refs/notes/*:refs/notes/*`. With it a fetch overwrites records that are not shared
    yet, and `--prune` deletes them. A mirror is left alone, as it is meant to be overwritten.
    """
    repo = project.repo
    for remote in refs.remotes(repo):
        refspecs = repo.settings.get(f"remote.{remote}.fetch", [])
        wanted = dict.fromkeys(exclusion for refspec in refspecs for exclusion in _derive_exclusions(refspec))
        for exclusion in wanted:
            if exclusion not in refspecs and not repo.is_enabled(f"remote.{remote}.mirror"):
                ref_transfer.add_fetch_refspec(repo, remote, exclusion)
                project.listener.warn(f"Added {exclusion} to remote.{remote}.fetch, so that a fetch spares records.")


def _derive_exclusions(refspec: str) -> list[str]:
    """Returns the negative refspecs that keep this one away from the record refs."""
    source, _, destination = refspec.removeprefix("+").partition(":")
    if destination.startswith(PREFIXES):
        return [f"^{source}"]
    stem = destination.removesuffix("*")
    covered = [prefix for prefix in PREFIXES if destination.endswith("*") and prefix.startswith(stem)]
    return ["^" + source.replace("*", f"{prefix.removeprefix(stem)}*") for prefix in covered]
