"""Which refs hold records, and which of them can exist side by side."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# `records.model` has this too, and would bring json onto the path of every push.
NOTES = "refs/notes/repo/"
DOCUMENTS = "refs/repo/"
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
