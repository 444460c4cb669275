"""Names the refs that keep commits from gc and must never leave this clone.

`git push --mirror` sends every ref with two or more levels below `refs/`, and `--no-verify` skips the hook that could
stop it. It passes over a ref with one level, as it does `refs/stash`, and gc still honours those.
"""

from __future__ import annotations

from gitext.git import refs
from gitext.git.refs import RefUpdate
from gitext.git.repository import Repository

FORMER_PREFIXES = ("refs/gitext/trash/", "refs/gitext/kept/")


def named(*parts: str) -> str:
    return "-".join(("refs/gitext", *parts))


def migrate(repo: Repository) -> bool:
    """Renames those that an earlier version left under `refs/gitext/`, and says whether there were any."""
    moves = []
    for former, commit in refs.listed(repo, *FORMER_PREFIXES).items():
        ref = named(*former.split("/")[2:])
        moves += [RefUpdate(ref=ref, old=repo.resolve(ref), new=commit), RefUpdate(ref=former, old=commit, new=None)]
    # Whoever wins a race for them makes the same moves.
    refs.try_swap(repo, moves, "gitext: keep refs out of mirrors")
    return bool(moves)
