"""Compares the baselines of two commits."""

from __future__ import annotations

from gitext.ratchet import counting, renames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.git.repository import Repository
    from gitext.ratchet.baseline import Section


def moves(repo: Repository, old: Section, new: Section, base: str, tip: str) -> dict[str, str]:
    """The former path of each entry that followed its file. The files vouch for that, never the new baseline."""
    added = [path for path in new if path not in old]
    gone = [path for path in old if added and path not in new and not repo.find(f"{tip}:{path}")]
    if not gone:
        return {}
    return renames.pair(
        {path: [old[path].sketch, *renames.sketches_at(repo, [base], path)] for path in gone},
        {path: renames.sketches_at(repo, [base, tip], path) for path in added},
    )


def raises(repo: Repository, old: Section, new: Section, base: str, tip: str) -> list[counting.Excess]:
    allowed = counting.renamed(old, moves(repo, old, new, base, tip))
    for path, allowance in new.items():
        # A missing file's sketch says who inherits its allowance, so a new sketch would give that to a stranger.
        if path in allowed and allowance.sketch != allowed[path].sketch and not repo.find(f"{tip}:{path}"):
            del allowed[path]
    return counting.excesses({path: allowance.counts for path, allowance in new.items()}, allowed)
