"""Reads the ledger, which has a file of claims for each plan.

It is one ref, so that one swap decides between claims on different plans whose paths overlap.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from gitext.project import state_files
from gitext.project.actors import same_actor
from gitext.project.cache import Index
from gitext.project.project import Project
from gitext.value import Value

if TYPE_CHECKING:
    from pydantic import Field
REF = "refs/repo/claims/ledger"
SUFFIX = ".jsonl"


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
        if path.endswith(SUFFIX):
            plan_id = path.removesuffix(SUFFIX)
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


def mentions(project: Project, ledger: Ledger, plan_id: str) -> bool:
    """Says whether the plan was ever claimed."""
    return bool(ledger.tip and project.repo.find(f"{ledger.tip}:{plan_id}{SUFFIX}"))


def renewals(current: Ledger, activity: Mapping[str, float], actor: str, lease: int) -> list[Claim]:
    """Returns the actor's claims that this activity prolongs by half a lease or more, or keeps from having expired."""
    now, renewed = time.time(), []
    for plan_id, claims in current.claims.items():
        claim, until = holder(claims, now) or claims[0], activity.get(plan_id, 0) + lease
        is_due = until > now and (until - claim.expires >= lease / 2 or claim.expires <= now)
        if is_due and same_actor(claim.actor, actor):
            renewed.append(claim.replace(expires=until))
    return renewed
