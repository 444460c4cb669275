"""Merges the trees of a ref under `refs/repo/` whose histories have diverged."""

from __future__ import annotations

from gitext.git import authoring, comparing
from gitext.records import notes
from gitext.sharing.names import Namespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.git.repository import Repository

# By ref prefix, the "module:function" that merges a file which both sides changed. It is a pure function, called with
# the keywords `path`, `base` (bytes, or None), `winner` and `loser` (bytes), and returns the merged bytes.
CONFLICT_RULES = {"refs/repo/plans/": "gitext.plans.merging:merge_file"}


def changes(repo: Repository, ref: str, *, base: str | None, winner: str, loser: str) -> dict[str, bytes | None]:
    """What to change in the winner's tree so that it holds the loser's work too."""
    before = authoring.blobs_in(repo, base) if base else {}
    won, lost = authoring.blobs_in(repo, winner), authoring.blobs_in(repo, loser)
    # A change beats a deletion, and lines are never removed by a merge.
    deleted = {path for path in won if path not in lost and won[path] == before.get(path) and not _holds_lines(path)}
    result: dict[str, bytes | None] = dict.fromkeys(sorted(deleted))
    taken = Namespace(won.keys() - deleted)
    for path, blob in lost.items():
        is_news = blob != won.get(path) and (blob != before.get(path) or _holds_lines(path))
        if is_news and taken.admits(path):
            result[path] = _merged_file(repo, ref, path, before.get(path), won.get(path), blob)
    return result


def _holds_lines(path: str) -> bool:
    return path.endswith(".jsonl")


def _merged_file(repo: Repository, ref: str, path: str, base: str | None, winner: str | None, loser: str) -> bytes:
    lost = comparing.content(repo, loser)
    if winner is None:
        return lost
    won = comparing.content(repo, winner)
    if _holds_lines(path):
        return notes.joined(notes.distinct_lines([won, lost]))
    if winner == base:
        return lost
    rule = next((name for prefix, name in CONFLICT_RULES.items() if ref.startswith(prefix)), None)
    if rule is None:
        return won

    import pkgutil

    original = comparing.content(repo, base) if base else None
    return bytes(pkgutil.resolve_name(rule)(path=path, base=original, winner=won, loser=lost))
