"""Holds a branch for review, and ends the hold: with a ticket once it is approved, or with an outcome.

Nothing watches a hold. Verdicts arrive only through commands, and each command ends by looking for news of them.
"""

from __future__ import annotations

import itertools
import os
import time
from collections.abc import Sequence

from gitext import files
from gitext.checks.triggers import events
from gitext.checks.variables import are_triggers_silenced
from gitext.errors import EnvironmentFailure, GitextError, NoAnswer, Refusal
from gitext.gates.verify import verdicts
from gitext.git import equivalent_commits, refs
from gitext.git.history import Commit
from gitext.project import review_holds, state_files
from gitext.project.project import Project
from gitext.project.records.signatures import SIGNERS_PATH, Signers
from gitext.project.review_holds import ReviewHold
from gitext.text import counted, excerpt, one_line, some
from gitext.workflow.landing import (
    announcements,
    caller_environment,
    keep_wish,
    outcomes,
    plan_gate,
    queue,
    regenerated_files,
    reviews,
)
from gitext.workflow.landing.admission import admit
from gitext.workflow.landing.caller_environment import CallerEnvironment
from gitext.workflow.landing.held_requests import HeldRequest, read_request
from gitext.workflow.landing.replay import replay
from gitext.workflow.landing.request import AdmittedRequest, Declined, LandingRequest, spell_finish
from gitext.workflow.landing.reviews import Review

_LONGEST_TITLE = 100


def hold_for_caller(project: Project, admitted: AdmittedRequest, review: Review) -> NoAnswer:
    """Holds the branch that this process is finishing, and returns what to tell the caller.

    A branch that conflicts is refused instead, as mending that could void the reviewer's verdict.
    """
    if not admitted.loans:
        replay(project, admitted, admitted.default_tip, regenerate=regenerated_files.skip)
    with queue.submission_lock(project, admitted.request.branch):
        hold = hold_branch(project, admitted, review, caller_environment.capture(project, admitted))
    ask_for_reviewer(project, hold)
    return build_answer(project, hold, admitted)


def hold_branch(
    project: Project,
    admitted: AdmittedRequest,
    review: Review,
    environment: CallerEnvironment | None,
    *,
    fires_triggers: bool = True,
    pull_request: str | None = None,
) -> ReviewHold:
    """Writes the branch's hold. A branch that has a `pull_request` needs no `environment`, as no lander gets it."""
    request, own = admitted.request, reviews.list_own_commits(admitted) or admitted.commits
    earlier = review_holds.find(project, request.branch)
    hold = ReviewHold(
        branch=request.branch,
        tip=request.tip,
        label=request.label,
        onto=project.target,
        title=excerpt(one_line((admitted.squashed or own)[0].subject), _LONGEST_TITLE),
        since=earlier.since if earlier else time.time(),
        account=os.geteuid(),
        revisions=_spell_revisions(project, request, own),
        unreviewed=review.unreviewed,
        waits_for=review.waits_for,
        pull_request=pull_request,
    )
    held = HeldRequest(
        admitted=admitted,
        fires_triggers=fires_triggers and not are_triggers_silenced(),
        answered=review.rejections,
        changes=tuple(equivalent_commits.change_ids(project.repo, [*own, *(admitted.squashed or ())]).values()),
    )
    if environment:
        state_files.save(review_holds.locate(project, hold.branch, "environment"), environment, 0o600)
    else:
        files.remove(review_holds.locate(project, hold.branch, "environment"))
    state_files.save(review_holds.locate(project, hold.branch, "request"), held)
    review_holds.save(project, hold)
    return hold


def _spell_revisions(project: Project, request: LandingRequest, own: Sequence[Commit]) -> str:
    """Names the held commits by id where a range can, since the worktree's name would cover later commits too."""
    is_line = len(own[0].parents) == 1 and own[-1].id == request.tip
    is_range = is_line and all(child.parents == (parent.id,) for parent, child in itertools.pairwise(own))
    if not is_range and request.label and is_plain_name(project, request.name, request.branch):
        return request.name
    return f"{own[0].parents[0][:12]}..{request.tip[:12]}" if own[0].parents else request.tip[:12]


def is_plain_name(project: Project, name: str, branch: str | None) -> bool:
    """Says whether a worktree's name is no revision too, other than as the name of its own branch."""
    return name == branch or project.repo.resolve(name) is None


def ask_for_reviewer(project: Project, hold: ReviewHold) -> None:
    """Fires `needs-person`, once for each tip."""
    if hold.unreviewed:
        message = f'"{hold.title}" waits for review: {hold.pull_request or hold.brief_command}'
        events.needs_person(
            project, "review", message, branch=hold.branch, commit=hold.tip, once=f"review {hold.branch} {hold.tip}"
        )


def build_answer(project: Project, hold: ReviewHold, admitted: AdmittedRequest) -> NoAnswer:
    """Builds what `finish` says of a held branch. Its status is that of `verify` for missing evidence."""
    details = [f"For the reviewer to read: {hold.brief_command}"] if hold.unreviewed else []
    if hold.unreviewed and admitted.squashed and len(admitted.commits) > 1:
        as_they_are = f"{spell_finish(admitted.request)} --no-squash"
        details.append(f"The squashed commit is a new change, and needs its own verdict. To do without: {as_they_are}")
    if admitted.configs[0].verify.signed_verdicts and not Signers.at(project, admitted.default_tip):
        details.append(
            f"No verdict can count while {project.default_branch} lists no key in {SIGNERS_PATH}. "
            "A person can land that file with: git repo override --reason TEXT -- git repo worktree finish NAME"
        )
    reason = f"{counted(len(hold.unreviewed), 'commit lacks', 'commits lack')} an approval"
    return NoAnswer(
        "AWAITING_REVIEW",
        f"{hold.branch} is waiting for review: {reason if hold.unreviewed else f'it follows {some(hold.waits_for)}'}. "
        f"It lands on {project.default_branch} by itself once that is approved.",
        details=details,
        remediation=f"Ask a reviewer to run: {hold.approve_command}" if hold.unreviewed else "git repo status",
        fields={
            "name": hold.label.name if hold.label else None,
            "branch": hold.branch,
            "default_branch": project.default_branch,
            "tip": hold.tip,
            "commits": list(hold.unreviewed),
            "waits_for": list(hold.waits_for),
        },
    )


def settle_holds(project: Project) -> bool:
    """Ends those of this account's holds that are over. The caller starts a lander for the tickets that this writes.

    Returns False if a fault that may pass got in the way, so that the next command tries again.
    """
    home = project.from_home()
    own = [hold for hold in review_holds.list_all(home) if hold.account == os.geteuid()]
    is_settled = True
    # Parents go first, so that a whole stack is queued at once.
    for hold in sorted(own, key=lambda hold: len(hold.waits_for)):
        try:
            _settle_and_announce(home.onto(hold.onto), hold)
        except GitextError as error:
            project.listener.warn(f"{hold.branch} still waits, as its review could not be read. {error.message}")
            if error.retryable or isinstance(error, EnvironmentFailure):
                is_settled = False
    return is_settled


def _settle_and_announce(project: Project, hold: ReviewHold) -> None:
    with queue.submission_lock(project, hold.branch):
        is_current = review_holds.read(project, hold.branch) == hold
        held = read_request(project, hold)
        refusal = _settle(project, hold, held) if is_current else None
    if refusal and held:
        keep_wish.note_wish(project, held.admitted.request, None)
        if held.fires_triggers:
            announcements.announce_outcome(project, held.admitted.request, refusal, can_print=False)


def _settle(project: Project, hold: ReviewHold, held: HeldRequest | None) -> Declined | None:
    """Queues the branch, goes on holding it, or ends its hold. Returns the refusal if there was one."""
    if held is None or not review_holds.stands(project, hold):
        review_holds.drop(project, hold.branch)
        if project.repo.resolve(refs.HEADS + hold.branch) not in (None, hold.tip) and not hold.pull_request:
            project.listener.warn(f"{hold.branch} has changed, so it no longer waits for review. Finish it again.")
        return None
    if review_holds.list_overtaken(project, [hold]):
        review_holds.drop(project, hold.branch)
        project.listener.report(f"{hold.branch} is on {project.default_branch}, so it no longer waits for review.")
        return None
    try:
        _reassess(project, hold, held)
    except Refusal as refusal:
        declined = Declined.from_error(refusal)
        outcomes.record(project, held.admitted.request, declined, arrived=time.time())
        review_holds.drop(project, hold.branch)
        project.listener.report(f"{refusal.message} It no longer waits for review.")
        return declined
    return None


def _reassess(project: Project, hold: ReviewHold, held: HeldRequest) -> None:
    """Acts on the verdicts and the config as they are now. A new rejection is raised."""
    given = sorted(record.id for record in verdicts.list_verdicts_on(project, held.changes))
    evidence = (review_holds.identify_rules(project, hold), *given)
    if evidence == held.evidence and not hold.waits_for:
        return
    admitted = _restore_squashed(project, held.admitted)
    current = _under_current_rules(project, admitted)
    review = reviews.assess(project, current)
    is_answer_open = review.unreviewed and set(review.rejections) <= set(held.answered)
    if review.rejections and not is_answer_open:
        plan_gate.refuse_rejected_work(project, current)
    if review.is_incomplete:
        held = held.replace(admitted=admitted, evidence=evidence)
        state_files.save(review_holds.locate(project, hold.branch, "request"), held)
        review_holds.save(project, hold.replace(unreviewed=review.unreviewed, waits_for=review.waits_for))
        return
    if not hold.pull_request:
        _write_ticket(project, admitted, fires_triggers=held.fires_triggers)
    review_holds.drop(project, hold.branch)


def _restore_squashed(project: Project, admitted: AdmittedRequest) -> AdmittedRequest:
    """Squashes the branch again if a gc has taken the commit, which is on no branch. Its change stays the same."""
    if admitted.squashed and not project.repo.find(admitted.squashed[0].id):
        return admit(project, admitted.request, project.default_tip() or admitted.default_tip)
    return admitted


def _under_current_rules(project: Project, admitted: AdmittedRequest) -> AdmittedRequest:
    """Gives the request its target's present signers and config, without the cost of admitting it again."""
    tip = project.default_or_upstream_tip() or admitted.default_tip
    config = None if admitted.request.accept_config else project.config_for(tip, project.default_branch)
    return admitted.replace(default_tip=tip, configs=(config or admitted.configs[0],))


def _write_ticket(project: Project, admitted: AdmittedRequest, *, fires_triggers: bool) -> None:
    """Queues the branch as its `finish` would have, and never with the reviewer's identity or variables."""
    branch = admitted.request.branch
    environment = state_files.load(review_holds.locate(project, branch, "environment"), CallerEnvironment)
    if environment is None:
        raise Refusal(
            "ENVIRONMENT_OUTDATED",
            f"{branch} was approved but not landed: the variables that its finish left for the checks are gone.",
            remediation=spell_finish(admitted.request),
        )
    # A command that was killed may have written the ticket and left the hold.
    if not any(ticket.is_waiting for ticket, _admitted in queue.find_tickets(project, branch)):
        with queue.new_ticket(project, branch).follow() as ticket:
            ticket.submit_for(environment, admitted, fires_triggers=fires_triggers)
    project.listener.report(f"{branch} no longer waits for review, and is queued for {project.default_branch}.")
