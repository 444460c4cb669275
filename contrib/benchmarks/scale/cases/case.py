"""What a case is, and the shell lines that several share."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """Shell lines, run in the main checkout. `$N` differs in each round, and `$G` is git with no hooks."""

    name: str
    command: str
    git: str = "$G rev-parse HEAD"
    before: str = ":"
    """Untimed, before the command and again before its floor."""
    after: str = ":"
    """Untimed, after each of the two."""


WORK = "cd .worktrees/work && "
PLAIN = "cd ../plain && "
SIBLING = "cd ../origin.git && "
EDIT = "echo $N > src/0/0/step0.py"
COMMIT = f"{EDIT} && $G commit -qm 'fix: edit' src/0/0/step0.py"
NOTE = "$G notes --ref=floor append -m $N HEAD"
PUSH = "push -q origin wt/work:side$N"
MAP = "$G ls-tree -r HEAD && $G status --porcelain"
PLANS = "$G for-each-ref refs/repo"
DOCUMENT = "$G update-ref refs/floor $($G commit-tree -m $N $($G mktree </dev/null))"
# Records on the remote cannot be read without a fetch, even one that turns out to bring nothing.
FETCH = "$G fetch -q --no-tags origin '+refs/notes/repo/*:refs/floor-copies/*'"
# A check sees committed files alone, and its pass counts only if it left them as they were.
CLEAN_RUN = "$G -C ../plain clean -qfdx && sh -c true && $G -C ../plain diff --quiet"
