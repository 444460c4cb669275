"""Adds lines to the ledger, through the remote if that referees claims."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence

from gitext.errors import NoAnswer
from gitext.git import fast_import, refs
from gitext.plans.claims.ledger import REF, SUFFIX, Claim, Ledger, find_unreleased, read
from gitext.plans.merge import record_sync
from gitext.project.project import Project
from gitext.value import as_data

_ATTEMPTS = 100
_FIRST_PAUSE_SECONDS = 0.02


def extend(
    project: Project, decide: Callable[[Ledger], Sequence[Claim]], *, refereed: bool, seconds: float | None = None
) -> Sequence[Claim]:
    """Adds the lines that `decide` gives, and asks it again whenever someone else wrote first."""

    def attempt() -> Sequence[Claim] | None:
        if refereed:
            record_sync.fetch(project, seconds=seconds)
        ledger = read(project)
        lines = decide(ledger)
        if not lines:
            return lines
        update = refs.RefUpdate(ref=REF, old=ledger.tip, new=_commit_lines(project, ledger, lines))
        if not refereed and _try_to_move(project, update):
            return lines
        if refereed and record_sync.publish(project, update, seconds=seconds):
            if not _try_to_move(project, update):
                record_sync.fetch(project, seconds=seconds)
            return lines
        return None

    with project.lock("claims"):
        added = refs.retry_lost_races(attempt, attempts=_ATTEMPTS, first_pause=_FIRST_PAUSE_SECONDS)
    if added is not None:
        return added
    raise NoAnswer("CLAIMS_BUSY", "Others kept claiming first.", remediation="Run it again.", retryable=True)


def _try_to_move(project: Project, update: refs.RefUpdate) -> bool:
    """Moves this clone's ledger, and returns False if a sync moved it first."""
    return refs.try_swap(project.repo, [update], "gitext: claim")


def _commit_lines(project: Project, ledger: Ledger, lines: Sequence[Claim]) -> str:
    changes: dict[str, bytes | None] = {}
    for plan_id in {line.plan for line in lines}:
        added = [line for line in lines if line.plan == plan_id]
        before = project.repo.read_file(ledger.tip, plan_id + SUFFIX) if ledger.tip else None
        written = [json.dumps(as_data(line), separators=(",", ":")).encode() for line in added]
        content = b"\n".join([*(before or b"").splitlines(), *written, b""])
        changes[plan_id + SUFFIX] = content
        # What this clone wrote needs no validation, so readers can skip the validator's import.
        blob = fast_import.blob_id(project.repo, content)
        project.cache.put("claims", blob.encode(), find_unreleased([*ledger.claims.get(plan_id, ()), *added]))
    draft = fast_import.Draft(parents=(ledger.tip,) if ledger.tip else (), changes=changes, message="Update claims")
    return fast_import.write_commits(project.repo, [draft], project.actor)[0]
