"""Decides whether one line of a push may move its ref. pre-push and pre-receive both ask here."""

from __future__ import annotations

from typing import Final, Literal

from gitext.errors import ErrorCode, Refusal
from gitext.git.refs import HEADS, TAGS, RefUpdate
from gitext.project.cache import Cache
from gitext.project.globs import Globs
from gitext.text import folded, shell_word
from gitext.value import Value

# How the pushed commit relates to the one that the remote has.
Relation = Literal["advances", "rewrites", "unfetched"]
ADVANCES: Final = "advances"
REWRITES: Final = "rewrites"
UNFETCHED: Final = "unfetched"


class RefRules(Value):
    default_branch: str
    protected: tuple[tuple[str, ...], ...] = ()
    """One list of patterns for each config in force, so that an exclusion in one cannot undo another."""
    movable_tags: tuple[str, ...] = ()
    needs_pull_request: bool = False
    remote: str | None = None
    """The name that the pusher has for the remote. A server does not know it."""


class Protection:
    """Tells which refs the rules cover."""

    def __init__(self, rules: RefRules, cache: Cache | None = None) -> None:
        self.rules = rules
        self._cache = cache

    def covers_branch(self, ref: str) -> bool:
        name = ref.removeprefix(HEADS)
        listed = (self._matches(patterns, name) for patterns in self.rules.protected)
        return ref.startswith(HEADS) and (name == self.rules.default_branch or any(listed))

    def is_lookalike(self, ref: str) -> bool:
        """Says whether a branch that is not protected would be, on a disk that ignores case."""
        name = folded(ref.removeprefix(HEADS))
        listed = (self._matches(tuple(map(folded, patterns)), name) for patterns in self.rules.protected)
        is_alike = ref.startswith(HEADS) and (name == folded(self.rules.default_branch) or any(listed))
        return is_alike and not self.covers_branch(ref)

    def covers_tag(self, ref: str) -> bool:
        return ref.startswith(TAGS) and not self._matches(self.rules.movable_tags, ref.removeprefix(TAGS))

    def _matches(self, patterns: tuple[str, ...], name: str) -> bool:
        if not patterns:
            return False

        return Globs(patterns, self._cache).matches(name)


def judge_protected_branch(
    update: RefUpdate, relation: Relation, rules: RefRules, *, is_merged: bool
) -> Refusal | None:
    """Judges an update of a protected branch.

    `is_merged` says that the forge has the commit on the default branch already, as when a fork is updated.
    """
    branch = update.branch
    if update.new is None:
        advice = "Leave it out of the push, and do not use --mirror or --prune."
        return _refusal("BRANCH_PROTECTED", update, f"{branch} is protected, so it cannot be deleted.", advice)
    if rules.needs_pull_request and branch == rules.default_branch and update.old and not is_merged:
        why = f"{branch} only moves through pull requests, so it cannot be pushed."
        return _refusal("PULL_REQUEST_REQUIRED", update, why, "In the branch's worktree: git repo worktree finish")
    if relation == ADVANCES:
        return None
    # A push names its branch, which need not be the one that is checked out, and need not follow the remote's.
    source = f" {shell_word(rules.remote)} {shell_word(branch)}" if rules.remote else ""
    pull = f"git switch {shell_word(branch)} && git pull --rebase{source}"
    fix = f"git repo push {shell_word(branch)}" if branch == rules.default_branch else pull
    if relation == UNFETCHED:
        why = f"{branch} has commits on the remote that this clone has not fetched, so it cannot be pushed yet."
        return _refusal("BRANCH_BEHIND", update, why, fix)
    why = f"{branch} is protected, and this push would drop commits that it has on the remote."
    return _refusal("BRANCH_PROTECTED", update, why, f"To undo a commit, use git revert. To add yours on top: {fix}")


def refuse_lookalike(update: RefUpdate) -> Refusal:
    why = f"{update.branch} differs from a protected branch only in its spelling, so on a Mac the two would be one."
    return _refusal("BRANCH_PROTECTED", update, why, "Spell the protected branch exactly, or push to another name.")


def judge_protected_tag(update: RefUpdate) -> Refusal | None:
    if update.new and update.old in (None, update.new):
        return None
    tag = update.ref.removeprefix(TAGS)
    why = f"The tag {tag} is published, so it cannot be {'moved' if update.new else 'deleted'}."
    # An annotated tag holds its own name, so the new one must point at the commit and not at that tag.
    rename = f"Use a new name, adding --annotate for a message: git tag NAME {shell_word(tag + '^{}')}"
    advice = rename if update.new else "Leave it out of the push."
    return _refusal("TAG_PUBLISHED", update, why, advice)


def judge_record_ref(update: RefUpdate, *, loses_records: bool) -> Refusal | None:
    if update.new and not loses_records:
        return None
    why = f"{update.ref} holds everyone's records, so it cannot be {'overwritten' if update.new else 'deleted'}."
    return _refusal("RECORDS_PROTECTED", update, why, "Push without --mirror, and share records with: git repo sync")


def enforce(verdicts: list[Refusal | None]) -> None:
    """Raises the first refusal, with the others below it: a hook stops all of a push or none."""
    refusals = list(filter(None, verdicts))
    if not refusals:
        return
    first, *others = refusals
    details = [refusal.message for refusal in others[:20]]
    if len(others) > 20:
        details.append(f"{len(others) - 20} more refs were refused.")
    raise first.with_details(*details)


def _refusal(code: ErrorCode, update: RefUpdate, why: str, remediation: str) -> Refusal:
    return Refusal(code, why, remediation=remediation, fields={"ref": update.ref})
