"""Reads and extends the ledger, which has a file of claims for each plan.

It is one ref, so that one swap decides between claims on different plans whose paths overlap.
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from gitext.errors import NoAnswer
from gitext.git import fast_import, refs
from gitext.plans.merge import record_sync
from gitext.project import state_files
from gitext.project.actors import same_actor
from gitext.project.cache import Index
from gitext.project.project import Project
from gitext.value import Value, as_data

if TYPE_CHECKING:
    from pydantic import Field
REF = "refs/repo/claims/ledger"
_SUFFIX = ".jsonl"
_ATTEMPTS = 100


class Claim(Value):
    """One line of the ledger. Lines with one nonce are states of the same claim."""

    version: Literal[1] = 1
    plan: str
    nonce: Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
    owner: Annotated[str, Field(max_length=200)]
    actor: str
    taken: Annotated[float, Field(ge=0, le=10**11)]
    expires: Annotated[float, Field(ge=0, le=10**11)]
    refereed: bool
    """Whether the remote accepted it before it counted."""
    released: bool = False

    def belongs_to(self, owner: str, actor: str) -> bool:
        """Says whether the claim is this worker's.

        Two people may each call a worker `agent-1`. A person who names no worker goes by their address.
        """
        is_in_person = same_actor(self.owner, actor) and same_actor(owner, actor)
        return same_actor(self.actor, actor) and (self.owner == owner or is_in_person)


def find_unreleased(lines: Iterable[Claim]) -> tuple[Claim, ...]:
    """Returns the last state of each claim without a tombstone, strongest first, whatever the order of the lines."""
    ordered = sorted(lines, key=lambda line: (line.released, line.expires, line.refereed, line.owner))
    latest = {line.nonce: line for line in ordered}
    standing = (claim for claim in latest.values() if not claim.released)
    return tuple(sorted(standing, key=lambda claim: (not claim.refereed, claim.taken, claim.nonce)))


def holder(claims: Iterable[Claim], now: float) -> Claim | None:
    """Returns the first claim that has not expired."""
    return next((claim for claim in claims if claim.expires > now), None)


_FIRST_PAUSE_SECONDS = 0.02


class Ledger(Value):
    tip: str | None
    claims: dict[str, tuple[Claim, ...]]
    """Each plan's unreleased claims, expired ones too."""

    def holders(self) -> dict[str, Claim]:
        now = time.time()
        return {plan_id: held for plan_id, claims in self.claims.items() if (held := holder(claims, now))}


def read(project: Project) -> Ledger:
    tip = project.repo.resolve(REF)
    if tip is None:
        return Ledger(tip=None, claims={})
    index = Index(project.cache, "claims")
    index.follow(project.repo, tip, lambda blobs: _read_rows(project, blobs))
    index.save()
    return Ledger(tip=tip, claims=dict(state_files.decode(sorted(map(list, index.rows.items())))))


def _read_rows(project: Project, blobs: dict[str, str]) -> dict[str, object]:
    """Reads the unreleased claims in these files, by plan. A plan that has none gets None."""
    rows = {}
    for path, blob in blobs.items():
        if path.endswith(_SUFFIX):
            plan_id = path.removesuffix(_SUFFIX)
            own = tuple(claim for claim in _read_claims(project, blob) if claim.plan == plan_id) if blob else ()
            rows[plan_id] = state_files.encode(own) or None
    return rows


def _read_claims(project: Project, blob: str) -> tuple[Claim, ...]:
    def parse() -> tuple[Claim, ...]:
        from gitext.project import validation

        found = project.repo.find(blob, content=True)
        lines = []
        for line in filter(bytes.strip, found.content.splitlines() if found else []):
            try:
                lines.append(validation.validate(Claim, json.loads(line), "ignore"))
            except (ValueError, RecursionError, validation.Invalid):
                project.listener.warn(f"Skipped a line in {REF} that is no claim.")
        return find_unreleased(lines)

    return project.cache.remember("claims", blob.encode(), parse)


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
        if not refereed and _swapped(project, update):
            return lines
        if refereed and record_sync.publish(project, update, seconds=seconds):
            if not _swapped(project, update):
                record_sync.fetch(project, seconds=seconds)
            return lines
        return None

    with project.lock("claims"):
        added = refs.retry_lost_races(attempt, attempts=_ATTEMPTS, first_pause=_FIRST_PAUSE_SECONDS)
    if added is not None:
        return added
    raise NoAnswer("CLAIMS_BUSY", "Others kept claiming first.", remediation="Run it again.", retryable=True)


def _swapped(project: Project, update: refs.RefUpdate) -> bool:
    """False if a sync moved the ledger meanwhile."""
    return refs.try_swap(project.repo, [update], "gitext: claim")


def _commit_lines(project: Project, ledger: Ledger, lines: Sequence[Claim]) -> str:
    changes: dict[str, bytes | None] = {}
    for plan_id in {line.plan for line in lines}:
        added = [line for line in lines if line.plan == plan_id]
        before = project.repo.read_file(ledger.tip, plan_id + _SUFFIX) if ledger.tip else None
        written = [json.dumps(as_data(line), separators=(",", ":")).encode() for line in added]
        content = b"\n".join([*(before or b"").splitlines(), *written, b""])
        changes[plan_id + _SUFFIX] = content
        # What this clone wrote needs no validation, so readers can skip the validator's import.
        blob = fast_import.blob_id(project.repo, content)
        project.cache.put("claims", blob.encode(), find_unreleased([*ledger.claims.get(plan_id, ()), *added]))
    draft = fast_import.Draft(parents=(ledger.tip,) if ledger.tip else (), changes=changes, message="Update claims")
    return fast_import.write_commits(project.repo, [draft], project.actor)[0]


def mentions(project: Project, ledger: Ledger, plan_id: str) -> bool:
    """Says whether the plan was ever claimed."""
    return bool(ledger.tip and project.repo.find(f"{ledger.tip}:{plan_id}{_SUFFIX}"))
