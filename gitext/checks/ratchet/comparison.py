"""Compares the baselines of two commits."""

from __future__ import annotations

from gitext.checks.ratchet import allowance, renames
from gitext.checks.ratchet.baseline import Section
from gitext.git.repository import Repository


def find_moves(repo: Repository, old: Section, new: Section, base: str, tip: str) -> dict[str, str]:
    """Returns the former path of each entry that followed its file. The files vouch for that, not the new baseline."""
    added = [path for path in new if path not in old]
    gone = [path for path in old if added and path not in new and not repo.find(f"{tip}:{path}")]
    if not gone:
        return {}
    return renames.pair(
        {path: [old[path].sketch, *renames.sketches_at(repo, [base], path)] for path in gone},
        {path: renames.sketches_at(repo, [base, tip], path) for path in added},
    )


def find_raises(repo: Repository, old: Section, new: Section, base: str, tip: str) -> list[allowance.Excess]:
    """Returns each count that the new section allows beyond the old one."""
    allowed = allowance.apply_renames(old, find_moves(repo, old, new, base, tip))
    for path, entry in new.items():
        # A missing file's sketch says who inherits its allowance, so a new sketch would give that to a stranger.
        if path in allowed and entry.sketch != allowed[path].sketch and not repo.find(f"{tip}:{path}"):
            del allowed[path]
    return allowance.find_excesses({path: entry.counts for path, entry in new.items()}, allowed)
