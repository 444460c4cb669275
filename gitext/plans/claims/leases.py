"""Takes, renews and releases claims."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence

from gitext.errors import EnvironmentFailure, GitextError, Refusal, UsageError
from gitext.plans.claims import ledger, ledger_writes
from gitext.plans.claims.ledger import Claim, Ledger, holder
from gitext.project.project import Project
from gitext.project.sharing import write_access
from gitext.text import shell_word

# How long an exchange may take when the user asked for something else.
_BRIEF_SECONDS = 5


def owner_name(project: Project, given: str | None) -> str:
    """Returns the name to claim under. Agents must name themselves: all those of one host would look like one owner."""
    name = (given or ("" if project.agent else project.actor)).strip()
    if not name or len(name) > 200 or not name.isprintable():
        raise UsageError(
            "OWNER_NEEDED",
            "A claim needs an owner: one line of up to 200 characters that no other worker of yours uses.",
            remediation="Run it again with: --owner NAME",
        )
    return name


def take(project: Project, owner: str, choose: Callable[[Ledger], str], *, local: bool = False) -> Claim:
    """Claims the plan that `choose` names, and ends other claims on it. `choose` runs again after a lost race."""
    lease = project.gate_config().claims.lease
    refereed = has_referee(project) and not local

    def decide(current: Ledger) -> list[Claim]:
        plan_id, now = choose(current), time.time()
        claims = current.claims.get(plan_id, ())
        held = holder(claims, now)
        if held and held.belongs_to(owner, project.actor):
            return [held.replace(expires=max(held.expires, now + lease), refereed=held.refereed or refereed)]
        who = {"plan": plan_id, "nonce": os.urandom(8).hex(), "owner": owner, "actor": project.actor}
        fresh = Claim(**who, taken=now, expires=now + lease, refereed=refereed)  # type: ignore[arg-type]
        return [*(claim.replace(released=True) for claim in claims), fresh]

    try:
        return ledger_writes.extend(project, decide, refereed=refereed)[-1]
    except EnvironmentFailure as error:
        # Neither a lock nor this clone's settings are the remote's doing, and each has its own remedy.
        if not refereed or "lock" in error.fields or error.code == "REMOTE_AMBIGUOUS":
            raise
        raise EnvironmentFailure(
            "CLAIM_NOT_REFEREED",
            f"The remote did not confirm the claim, so another clone could take the same plan: {error.message}",
            details=error.details,
            remediation="Run it again, or add --local to claim in this clone alone.",
            retryable=True,
        ) from error


def renew(project: Project, plan_id: str) -> None:
    """Renews the claim on a plan that is worked on. It writes only once half the lease has run, and never raises."""
    renew_since(project, {plan_id: time.time()})


def renew_since(project: Project, activity: Mapping[str, float]) -> None:
    """Renews the actor's claims as `renew` does, given when each plan was last worked on."""
    try:
        current = ledger.read(project)
        if not current.claims.keys() & activity.keys():
            return
        lease = project.gate_config().claims.lease

        def decide(now: Ledger) -> list[Claim]:
            return ledger.renewals(now, activity, project.actor, lease)

        if decide(current):
            _write_even_offline(project, decide)
    except (GitextError, OSError) as error:
        project.listener.warn(f"The claim was not renewed: {error}")


def prolong(project: Project, plan_id: str, owner: str | None) -> Claim:
    """Gives the owner's claim a whole lease from now."""
    lease = project.gate_config().claims.lease

    def decide(current: Ledger) -> list[Claim]:
        claim = own_claim(project, current, plan_id, owner)
        if claim is None:
            take_it = f"git repo claim take {plan_id} --owner {shell_word(owner or 'NAME')}"
            raise Refusal("CLAIM_NONE", f"Nobody has claimed {plan_id}.", remediation=take_it)
        return [claim.replace(expires=time.time() + lease)]

    return _write_even_offline(project, decide)[0]


def release(project: Project, plan_id: str, owner: str | None, *, force: bool = False) -> Claim | None:
    """Ends the claim on a plan, and returns it if there was one. Its worktree stays as it is."""

    def decide(current: Ledger) -> list[Claim]:
        if not force:
            own_claim(project, current, plan_id, owner)
        # A claim that lost to this one must not come back to life.
        return [claim.replace(released=True) for claim in current.claims.get(plan_id, ())]

    return next(iter(_write_even_offline(project, decide)), None)


def held_refusal(claim: Claim) -> Refusal:
    return Refusal(
        "CLAIM_HELD",
        f"{claim.plan} is claimed by {claim.owner} ({claim.actor}).",
        remediation=f"If they have stopped: git repo claim release {claim.plan} --force",
        fields={"claim": claim},
    )


def own_claim(project: Project, current: Ledger, plan_id: str, owner: str | None) -> Claim | None:
    """Returns the plan's claim, even an expired one. Refuses if it is someone else's."""
    claims = current.claims.get(plan_id, ())
    claim = holder(claims, time.time()) or next(iter(claims), None)
    if claim and not claim.belongs_to(owner or claim.owner, project.actor):
        raise held_refusal(claim)
    return claim


def has_referee(project: Project) -> bool:
    is_asked_for = bool(project.remote) and project.gate_config().claims.referee == "remote"
    return is_asked_for and not write_access.keeps_records_local(project)


def _write_even_offline(project: Project, decide: Callable[[Ledger], Sequence[Claim]]) -> Sequence[Claim]:
    """Extends the ledger, in this clone alone if the remote fails. Renewing and releasing take nothing from anyone."""
    if has_referee(project):
        try:
            return ledger_writes.extend(project, decide, refereed=True, seconds=_BRIEF_SECONDS)
        except EnvironmentFailure:
            project.listener.warn("The remote did not take the change to the claim. Share it later: git repo sync")
    return ledger_writes.extend(project, decide, refereed=False)
