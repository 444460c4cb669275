"""Merges two tips of a record ref.

A merge commit depends on its two parents alone, down to its time and author. Clones that make the same merge thus make
the same commit, and cannot go on merging each other's merges.
"""

from __future__ import annotations

from gitext.git import authoring, comparing
from gitext.git.authoring import Draft
from gitext.records import notes
from gitext.sharing.erasure import missing_lines
from gitext.sharing.names import NOTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.git.repository import Repository

_AUTHOR = "gitext@localhost"
_MESSAGE = "Merge records"


def merged(repo: Repository, ref: str, ours: str, theirs: str) -> str:
    """A commit that has both tips in its history and the records of both. No ref moves."""
    from gitext.sharing import documents

    base = comparing.stable_merge_base(repo, ours, theirs)
    descendant = {ours: theirs, theirs: ours}.get(base or "")
    if ref.startswith(NOTES):
        first, second, changes = _union(repo, ours, theirs, descendant)
    elif descendant:
        return descendant
    else:
        second, first = sorted((ours, theirs), key=lambda tip: (comparing.commit_time(repo, tip), tip))
        changes = documents.changes(repo, ref, base=base, winner=first, loser=second)
    if descendant and not changes:
        return descendant
    when = max(comparing.commit_time(repo, ours), comparing.commit_time(repo, theirs))
    draft = Draft(parents=(first, second), changes=changes, message=_MESSAGE)
    return authoring.write_commits(repo, [draft], _AUTHOR, when)[0]


def _union(
    repo: Repository, ours: str, theirs: str, descendant: str | None
) -> tuple[str, str, dict[str, bytes | None]]:
    """The tip to build on, the other one, and what to add to the first. Even a descendant may lack lines."""
    differing = comparing.difference(repo, ours, theirs)
    files = {ours: differing.first, theirs: differing.second}
    # Building on the side that has more leaves less to read and write.
    second, first = sorted(files, key=lambda tip: (tip == descendant, len(files[tip]), tip))
    changes: dict[str, bytes | None] = {}
    for subject, lines in missing_lines(repo, first, own=files[first], other=files[second]).items():
        blobs = notes.blobs_of(repo, first, subject)
        changes |= notes.rewritten(subject, blobs, notes.joined([*notes.lines_of(repo, blobs.values()), *lines]))
    return first, second, changes
