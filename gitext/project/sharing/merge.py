"""Merges two tips of a record ref.

A merge commit depends on its two parents alone, down to its time and author. Clones that make the same merge thus make
the same commit, and cannot go on merging each other's merges.
"""

from __future__ import annotations

from typing import Protocol

from gitext.git import history, trees
from gitext.git.fast_import import Draft, write_commits
from gitext.git.repository import Repository
from gitext.project.records import notes
from gitext.project.records.model import NOTES_PREFIX
from gitext.project.sharing.erasure import missing_lines
from gitext.project.sharing.record_refs import PLANS, Namespace

_AUTHOR = "gitext@localhost"
_MESSAGE = "Merge records"


class FileMerge(Protocol):
    """A pure function that merges a file which both sides changed. `base` is None if both sides added the file."""

    def __call__(self, *, path: str, base: bytes | None, winner: bytes, loser: bytes) -> bytes: ...


def merge_tips(repo: Repository, ref: str, ours: str, theirs: str, merge_plan: FileMerge | None) -> str:
    """Returns a commit that has both tips in its history and the records of both. No ref moves.

    Without `merge_plan` it returns `ours` for a plan whose histories have diverged, as any merge could lose an edit.
    """
    base = history.stable_merge_base(repo, ours, theirs)
    descendant = {ours: theirs, theirs: ours}.get(base or "")
    if ref.startswith(NOTES_PREFIX):
        first, second, changes = _unite_notes(repo, ours, theirs, descendant)
    elif descendant:
        return descendant
    else:
        merge_file = merge_plan if ref.startswith(PLANS) else _keep_winner
        if merge_file is None:
            return ours
        second, first = sorted((ours, theirs), key=lambda tip: (history.commit_time(repo, tip), tip))
        changes = _merge_trees(repo, merge_file, base=base, winner=first, loser=second)
    if descendant and not changes:
        return descendant
    when = max(history.commit_time(repo, ours), history.commit_time(repo, theirs))
    draft = Draft(parents=(first, second), changes=changes, message=_MESSAGE)
    return write_commits(repo, [draft], _AUTHOR, when)[0]


def _unite_notes(
    repo: Repository, ours: str, theirs: str, descendant: str | None
) -> tuple[str, str, dict[str, bytes | None]]:
    """Returns the tip to build on, the other one, and what to add to the first. Even a descendant may lack lines."""
    differing = history.difference(repo, ours, theirs)
    files = {ours: differing.first, theirs: differing.second}
    # Building on the side that has more leaves less to read and write.
    second, first = sorted(files, key=lambda tip: (tip == descendant, len(files[tip]), tip))
    changes: dict[str, bytes | None] = {}
    for subject, lines in missing_lines(repo, first, own=files[first], other=files[second]).items():
        blobs = notes.blobs_of(repo, first, subject)
        changes |= notes.rewrite_note(subject, blobs, notes.join_lines([*notes.lines_of(repo, blobs.values()), *lines]))
    return first, second, changes


def _merge_trees(
    repo: Repository, merge_file: FileMerge, *, base: str | None, winner: str, loser: str
) -> dict[str, bytes | None]:
    """Works out what to change in the winner's tree so that it holds the loser's work too."""
    before = trees.blobs_in(repo, base) if base else {}
    won, lost = trees.blobs_in(repo, winner), trees.blobs_in(repo, loser)
    # A change beats a deletion, and lines are never removed by a merge.
    deleted = {path for path in won if path not in lost and won[path] == before.get(path) and not _holds_lines(path)}
    result: dict[str, bytes | None] = dict.fromkeys(sorted(deleted))
    taken = Namespace(won.keys() - deleted)
    for path, blob in lost.items():
        is_news = blob != won.get(path) and (blob != before.get(path) or _holds_lines(path))
        if is_news and taken.admits(path):
            result[path] = _merge_blobs(repo, merge_file, path, before.get(path), won.get(path), blob)
    return result


def _holds_lines(path: str) -> bool:
    return path.endswith(".jsonl")


def _merge_blobs(
    repo: Repository, merge_file: FileMerge, path: str, base: str | None, winner: str | None, loser: str
) -> bytes:
    lost = history.object_content(repo, loser)
    if winner is None:
        return lost
    won = history.object_content(repo, winner)
    if _holds_lines(path):
        return notes.join_lines(notes.distinct_lines([won, lost]))
    if winner == base:
        return lost
    original = history.object_content(repo, base) if base else None
    return merge_file(path=path, base=original, winner=won, loser=lost)


def _keep_winner(*, path: str, base: bytes | None, winner: bytes, loser: bytes) -> bytes:
    return winner
