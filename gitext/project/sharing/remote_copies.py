"""Keeps this clone's copies of a remote's record refs, as they were at the last exchange."""

from __future__ import annotations

import os
import zlib
from collections.abc import Mapping

from gitext.git import history, ref_transfer, refs
from gitext.git.process import GitError
from gitext.git.ref_transfer import Link
from gitext.git.refs import RefUpdate
from gitext.git.repository import Repository
from gitext.project.sharing.record_refs import PREFIXES, Namespace, is_record_ref
from gitext.value import Value

# No fetch refspec points here, so `git fetch --prune` leaves these alone.
_FETCHED = "refs/gitext/fetched/"


def original_of(ref: str) -> str:
    """Gives the ref that this one is a copy of, or the ref itself."""
    return "refs/" + ref.removeprefix(_FETCHED).partition("/")[2] if ref.startswith(_FETCHED) else ref


class Sides(Value):
    """The commits of the refs that can be exchanged, here and on the remote, and why each other ref cannot."""

    ours: dict[str, str]
    theirs: dict[str, str]
    skipped: dict[str, str]


class RemoteCopies:
    """The copies of one remote's record refs."""

    def __init__(self, repo: Repository, link: Link) -> None:
        self._repo = repo
        self._link = link
        self._unstored: list[str] = []
        # Keyed by URL, so that a name and its URL share copies, and a remote that moved starts afresh.
        url = os.fsencode(repo.setting(f"remote.{link.remote}.url", link.remote))
        self._prefix = f"{_FETCHED}{zlib.crc32(url):08x}/"

    def refresh(self) -> None:
        """Fetches the remote's record refs into the copies."""
        patterns = [f"{prefix}*" for prefix in PREFIXES]
        if ref_transfer.fetch(self._repo, self._link, {pattern: self._name_copy(pattern) for pattern in patterns}):
            return
        self._clear_dead_locks()
        # One name that the file system cannot hold fails the fetch, and must not keep the others from us.
        listed = [ref for ref in ref_transfer.advertised(self._repo, self._link, patterns) if ref.startswith(PREFIXES)]
        self._unstored = [ref for ref in listed if not is_record_ref(ref)]
        ref_transfer.fetch_all_of(
            self._repo, self._link, {ref: self._name_copy(ref) for ref in listed if is_record_ref(ref)}
        )

    def note_pushed(self, before: Sides, pushed: Mapping[str, str]) -> None:
        """Moves the copies to the tips that were just pushed."""
        moves = [
            RefUpdate(ref=self._name_copy(ref), old=before.theirs.get(ref), new=new) for ref, new in pushed.items()
        ]
        try:
            refs.swap(self._repo, moves, "gitext: share records")
        except GitError:
            if not self._clear_dead_locks():
                raise
            refs.swap(self._repo, moves, "gitext: share records")

    def _clear_dead_locks(self) -> bool:
        """Clears locks on the copies, and says whether there were any.

        Only an exchange writes the copies, one at a time, so a lock that stays is a killed one's.
        """
        locked = refs.locked_below(self._repo, self._prefix)
        refs.clear_own_locks(self._repo, *locked)
        return bool(locked)

    def sides(self) -> Sides:
        """Lists the record refs here and in the copies, and sets aside those that cannot be exchanged."""
        found = history.tips(self._repo, *PREFIXES, self._prefix)
        ours = {ref: tip for ref, tip in found.items() if ref.startswith(PREFIXES)}
        theirs = {f"refs/{ref.removeprefix(self._prefix)}": tip for ref, tip in found.items() if ref not in ours}
        skipped = dict.fromkeys(self._unstored, "its name is not allowed")
        for side, other in ((ours, Namespace(theirs)), (theirs, Namespace(ours))):
            for ref, tip in side.items():
                if not is_record_ref(ref):
                    skipped[ref] = "its name is not allowed"
                elif tip.kind != "commit":
                    skipped[ref] = f"it is a {tip.kind}, not a commit"
                elif not other.admits(ref):
                    skipped[ref] = "its name clashes with another ref's"
                else:
                    other.add(ref)
        return Sides(
            ours={ref: tip.id for ref, tip in ours.items() if ref not in skipped},
            theirs={ref: tip.id for ref, tip in theirs.items() if ref not in skipped},
            skipped=skipped,
        )

    def _name_copy(self, ref: str) -> str:
        return self._prefix + ref.removeprefix("refs/")
