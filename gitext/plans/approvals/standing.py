"""Where plans stand with their approvals, fast enough for a listing of thousands."""

from __future__ import annotations

import functools
import hashlib
import json
from collections.abc import Sequence

from gitext.plans.approvals import delegations, index
from gitext.plans.approvals.rules import MISSING, NEEDS_REVIEW, Standing
from gitext.plans.approvals.tally import ApprovalCounter
from gitext.plans.model import Summary
from gitext.project import state_files
from gitext.project.cache import Index
from gitext.project.config.loading import ConfigError
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import PlanRecord

Row = tuple[list[str], str, str]
"""A plan's scopes that have records, the rules and version that were judged, and its standing as JSON if known."""


def warn_unknown(project: Project, broken: ConfigError) -> Standing:
    """Warns that approvals are unknown, as only a readable config could say whose count. Plans stay readable."""
    project.listener.warn(f"{broken.message} Approvals are unknown until it is repaired.")
    return Standing(state="unknown")


def standings(project: Project, summaries: Sequence[Summary], config: Config) -> dict[str, Standing]:
    """Returns each plan's standing by its id. This is for showing and ranking: a gate works its answer out afresh."""
    rules = config.plans
    trusted = project.default_or_upstream_tip() if rules.signed else None
    judged_by = f"{rules!r} {trusted and project.repo.resolve(f'{trusted}:.repo')}"
    rules_digest = hashlib.sha256(judged_by.encode()).hexdigest()[:16]
    kept = Index(project.cache, "standings")
    index.follow_notes(kept, project.repo, index.APPROVALS, lambda changed: _outdate_rows(project, kept.rows, changed))
    untouched = {
        is_fast: Standing(state=MISSING if is_fast else NEEDS_REVIEW, needed=rules.approvers)
        for is_fast in (True, False)
    }
    found, counter = {}, None
    for summary in summaries:
        if summary.id not in kept.rows:
            found[summary.id] = untouched[summary.is_fast]
            continue
        scopes, known_version, fields = kept.rows[summary.id]
        # An edit and its reversal leave the scope as it was, and add an author.
        version = f"{rules_digest} {summary.revision if rules.non_author else summary.scope}"
        if known_version != version:
            counter = counter or ApprovalCounter(project, rules, trusted)
            standing = counter.standing(summary, tuple(scopes))
            fields = json.dumps([getattr(standing, name) for name in Standing.FIELDS])
            kept.update({summary.id: (scopes, version, fields)})
        found[summary.id] = _parse_standing(fields)
    kept.save()
    return found


@functools.cache
def _parse_standing(fields: str) -> Standing:
    """Reads a standing from a row. Most plans stand alike, and so share one Value."""
    return Standing(**dict(zip(Standing.FIELDS, state_files.decode(json.loads(fields)), strict=True)))


def _outdate_rows(project: Project, rows: dict[str, Row], changed: set[str]) -> dict[str, Row]:
    """Returns a row without a standing for each plan that the notes on the `changed` subjects may bear on."""
    delegations_changed = delegations.subject(project) in changed
    outdated = {}
    for plan_id, (scopes, _, fields) in rows.items():
        standing = _parse_standing(fields) if fields else None
        may_rest_on_one = standing and (standing.delegated or standing.uncounted)
        if (delegations_changed and may_rest_on_one) or not changed.isdisjoint(scopes):
            outdated[plan_id] = set(scopes)
    for record in store.read_many(project, PlanRecord, changed, withdrawn_too=True):
        known = rows[record.plan][0] if record.plan in rows else ()
        outdated.setdefault(record.plan, set(known)).add(record.subject)
    return {plan_id: (sorted(scopes), "", "") for plan_id, scopes in outdated.items()}
