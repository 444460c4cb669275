"""Where plans stand with their approvals, fast enough for a listing of thousands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gitext.plans.approvals import away, index
from gitext.plans.approvals.rules import MISSING, NEEDS_REVIEW, Standing
from gitext.plans.approvals.tally import ApprovalCounter
from gitext.plans.model import Summary
from gitext.project.config.loading import ConfigError
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import PlanRecord


def warn_unknown(project: Project, broken: ConfigError) -> Standing:
    """Plans stay readable under a broken config, but only its rules could say whose approvals count."""
    project.listener.warn(f"{broken.message} Approvals are unknown until it is repaired.")
    return Standing(state="unknown")


def standings(project: Project, summaries: Sequence[Summary], config: Config) -> dict[str, Standing]:
    """By plan id. This is for showing and ranking: a gate works its answer out afresh."""
    rules = config.plans
    trusted = project.default_or_upstream_tip() if rules.signed else None
    kept = _brought_up_to_date(project, f"{rules!r} {trusted and project.repo.resolve(f'{trusted}:.repo')}")
    known, scopes = kept["standings"], kept["scopes"]
    untouched = {
        is_fast: Standing(state=MISSING if is_fast else NEEDS_REVIEW, needed=rules.approvers)
        for is_fast in (True, False)
    }
    # Most plans stand alike, and share one Value.
    shared: dict[tuple[Any, ...], Standing] = {}
    found, counter = {}, None
    for summary in summaries:
        if summary.id not in scopes:
            found[summary.id] = untouched[summary.is_fast]
            continue
        # An edit and its reversal leave the scope as it was, and add an author.
        version = summary.revision if rules.non_author else summary.scope
        entry = known.get(summary.id)
        if entry is None or entry[0] != version:
            counter = counter or ApprovalCounter(project, rules, trusted)
            standing = counter.standing(summary, scopes[summary.id])
            entry = known[summary.id] = (version, tuple(getattr(standing, name) for name in Standing.FIELDS))
        if entry[1] not in shared:
            shared[entry[1]] = Standing(**dict(zip(Standing.FIELDS, entry[1], strict=True)))
        found[summary.id] = shared[entry[1]]
    if kept.pop("is_changed", False) or counter:
        index.save(project, "standings", kept)
    return found


def _brought_up_to_date(project: Project, rules: str) -> dict[str, Any]:
    """For each plan the scopes that have records, and its standing unless that may have changed."""
    tip = project.repo.resolve(index.APPROVALS)
    kept = index.load(project, "standings")
    if not (kept and index.can_follow(project.repo, kept["tip"], tip)):
        kept = {"tip": None, "rules": rules, "scopes": {}, "standings": {}}
    if kept["rules"] != rules:
        kept |= {"rules": rules, "standings": {}, "is_changed": True}
    if kept["tip"] != tip:
        _take_in(project, kept, index.changed_subjects(project.repo, kept["tip"], tip))
        kept |= {"tip": tip, "is_changed": True}
    return kept


def _take_in(project: Project, kept: dict[str, Any], changed: set[str]) -> None:

    for record in store.read_many(project, PlanRecord, changed, withdrawn_too=True):
        kept["scopes"][record.plan] = tuple({*kept["scopes"].get(record.plan, ()), record.subject})
    delegations_changed = away.subject(project) in changed
    for plan_id, (_, fields) in list(kept["standings"].items()):
        standing = dict(zip(Standing.FIELDS, fields, strict=True))
        may_rest_on_one = standing["delegated"] or standing["uncounted"]
        if (delegations_changed and may_rest_on_one) or not changed.isdisjoint(kept["scopes"][plan_id]):
            del kept["standings"][plan_id]
