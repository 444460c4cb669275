"""Decides how the default branch may move under each workflow."""

from __future__ import annotations

from typing import Protocol

from gitext.errors import ErrorCode, Refusal
from gitext.git.refs import RefUpdate
from gitext.text import shell_word


class MoveFacts(Protocol):
    """Tells what is true of one move. Each answer costs git processes, so the rule asks only what it needs."""

    def reaches_upstream_tip(self) -> bool:
        """Says whether NEW is exactly the upstream's tip."""

    def advances_to_published(self) -> bool:
        """Says whether NEW descends from OLD, and the upstream reaches it."""

    def drops_published(self) -> bool:
        """Says whether OLD reaches a published commit that NEW does not."""

    def changes_beyond_upstream(self) -> tuple[str, ...] | None:
        """Lists where NEW differs from OLD merged with the upstream, conflicts aside.

        It returns None if NEW takes in nothing from the upstream.
        """


GATE = "default-branch"
START_A_WORKTREE = "git repo worktree add NAME"


def judge_move(update: RefUpdate, workflow: str, facts: MoveFacts) -> Refusal | None:
    """Judges any move but the one that `finish` or `undo` journalled."""
    if update.old is None or update.old == update.new:
        return None
    if update.new is None:
        message = f"{update.branch} is the default branch, so it cannot be deleted, renamed or replaced."
        return _refusal("DEFAULT_BRANCH_DELETED", message, update, "To copy it instead: git branch NAME {branch}")
    if workflow == "main" and not facts.drops_published():
        return None
    if facts.reaches_upstream_tip() or facts.advances_to_published():
        return None
    extra_changes = facts.changes_beyond_upstream()
    if extra_changes == ():
        return None

    if workflow == "main":
        message = f"This would drop commits of {update.branch} that are already published, so it was refused."
        return _refusal(
            "PUBLISHED_HISTORY_REWRITTEN", message, update, "Undo them with a new commit: git revert COMMIT"
        )
    way = "through finish" if workflow == "worktree" else "through pull requests"
    message = f"{update.branch} only moves {way} or by taking in its upstream, so this was refused."
    refusal = _refusal("DEFAULT_BRANCH_GUARDED", message, update, START_A_WORKTREE)
    if extra_changes:
        heading = "Besides taking in the upstream, it changes files that had no conflict:"
        return refusal.with_fields(files=extra_changes).with_details(heading, *extra_changes[:20])
    return refusal


def refuse_spelling(update: RefUpdate, default_branch: str) -> Refusal:
    """Refuses a name that is the default branch's on a disk that ignores case.

    Git would write the branch's own file, but keep the two names apart when it packs refs.
    """
    message = f"On this disk {update.branch} is another spelling of {default_branch}, so this was refused."
    advice = "Spell the default branch exactly, or give a new branch another name."
    return _refusal("DEFAULT_BRANCH_MISSPELLED", message, update, advice)


def _refusal(code: ErrorCode, message: str, update: RefUpdate, remediation: str) -> Refusal:
    return Refusal(
        code,
        message,
        fields={"ref": update.ref, "old": update.old, "new": update.new},
        remediation=remediation.format(branch=shell_word(update.branch)),
    )
