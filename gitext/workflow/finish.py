"""Runs `finish`: validates each branch and writes its ticket, then waits for the outcomes and cleans up."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from gitext.checks.triggers import events
from gitext.errors import GitextError, UsageError
from gitext.forge.chosen_request import choose_request
from gitext.git import history, refs
from gitext.git.worktrees import Checkout
from gitext.project import override, registry, review_holds, targets
from gitext.project.project import Project
from gitext.value import Value
from gitext.workflow import upkeep
from gitext.workflow.lander import process, waiting
from gitext.workflow.landing import (
    announcements,
    cleanup,
    finish_hints,
    held_requests,
    holding,
    keep_wish,
    lander_state,
    outcomes,
    plan_gate,
    preflight,
    pull_request,
    queue,
    reviews,
    trial_replay,
)
from gitext.workflow.landing.admission import admit
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.queue import Ticket
from gitext.workflow.landing.request import Declined, Landed, LandingRequest
from gitext.workflow.landing.request_text import Wording
from gitext.workflow.merging.merge import merge_pull_request
from gitext.workflow.worktrees import own_work, stacks


class FinishOptions(Value):
    accept_config: bool = False
    draft: bool = False
    auto: bool = False
    dry_run: bool = False
    wait: bool = True
    squash: bool | None = None
    message: str | None = None
    keep: bool = False
    stack: bool = False
    wording: Wording = Wording()


class Queued(Value):
    """The result of a `finish` that did not wait."""

    name: str | None
    branch: str
    default_branch: str
    tip: str
    queued: bool = True
    held: bool = False
    """Whether it waits for review first."""


Ending = Finished | Queued | GitextError


def finish_branch(project: Project, name: str) -> Finished:
    """Finishes one worktree and waits for it."""
    ((_name, ending),) = finish_branches(project, [name], FinishOptions())
    if isinstance(ending, GitextError):
        raise ending
    assert isinstance(ending, Finished)
    return ending


def finish_branches(
    project: Project, names: Sequence[str | None], options: FinishOptions
) -> Iterator[tuple[str | None, Ending]]:
    """Lands the branches of the named worktrees, and yields how each ended. None names the current checkout.

    All are submitted before any is awaited. The pull-request workflow proposes them instead.
    """
    if options.accept_config:
        override.refuse_agent(project, "accept a config")
    home = project.from_home()
    with contextlib.ExitStack() as following:
        attempts = [_Attempt(project, home, name, options, following) for name in names]
        try:
            yield from _finish(home, attempts, options)
        except KeyboardInterrupt:
            for attempt in attempts:
                attempt.withdraw()
            raise


def list_stacks(project: Project, names: Sequence[str | None]) -> list[str | None]:
    """Puts before each worktree those that it is stacked on. None names the current checkout."""
    here = registry.label_of(project.repo.git_dir)
    named = [name or (here.name if here else None) for name in names]
    return list(
        dict.fromkeys(link for name in named for link in (stacks.list_chain(project, name) if name else [None]))
    )


def list_finishable(project: Project) -> list[str]:
    """Names the worktrees that have work to land, or an outcome that no `finish` has shown."""
    names = []
    for worktree in registry.list_managed(project):
        branch, tip = worktree.checkout.branch or "", project.repo.resolve(worktree.checkout.head)
        view = registry.view_for(project, worktree.label)
        if worktree.label.untrusted:
            continue
        if tip is None or tip == worktree.label.base or branch in (project.default_branch, view.default_branch):
            continue
        has_ticket = any(admitted.request.tip == tip for _, admitted in queue.find_tickets(view, branch))
        if has_ticket or not own_work.has_landed(view, branch, tip, worktree.label):
            names.append(worktree.name)
    return names


def _finish(home: Project, attempts: list[_Attempt], options: FinishOptions) -> Iterator[tuple[str | None, Ending]]:
    for attempt in attempts:
        attempt.take_step(attempt.arrive)
    for view in _list_targets(attempt for attempt in attempts if attempt.ticket):
        if view.gate_config_or_defaults().workflow != "pull-request":
            process.start_early(view)
    # Each request is built before any clean-up, which may remove the folder that this runs in.
    for attempt in attempts:
        attempt.take_step(attempt.build_request)
    for attempt in attempts:
        attempt.take_step(attempt.submit)
    if not options.dry_run and review_holds.list_all(home):
        # A verdict that came while a branch was being held has found no hold to end.
        upkeep.revive_lander(home)
    for view in _list_targets(attempt for attempt in attempts if attempt.ending is None):
        process.ensure_running(view)
        if not options.wait:
            lander_state.resume_if_stopped(view)

    awaited = {}
    for attempt in attempts:
        if not (options.wait or attempt.ending or (attempt.ticket and attempt.ticket.has_ended)):
            attempt.leave_queued()
        if attempt.ending:
            yield attempt.name, attempt.ending
        elif attempt.ticket:
            awaited[attempt.ticket] = attempt
    for ticket, outcome in waiting.await_outcomes(home, list(awaited)):
        yield awaited[ticket].name, awaited[ticket].conclude(outcome)


def _list_targets(attempts: Iterable[_Attempt]) -> list[Project]:
    """Lists one view for each branch that these attempts land on."""
    return list({attempt.view.target: attempt.view for attempt in attempts}.values())


class _Attempt:
    """The `finish` of one worktree. It goes through its steps until it has an `ending`."""

    _checkout: Checkout
    _request: LandingRequest

    def __init__(
        self, project: Project, home: Project, name: str | None, options: FinishOptions, following: contextlib.ExitStack
    ) -> None:
        self.name = name
        self.ticket: Ticket | None = None
        self.ending: Ending | None = None
        self._project = project
        self._home = home
        self._options = options
        self._following = following.enter_context(contextlib.ExitStack())
        self._arrived = time.time()
        self._is_attached = False

    @property
    def view(self) -> Project:
        """The project with the worktree's target as its default branch, once the worktree has been found."""
        return self._home

    def take_step(self, step: Callable[[], None]) -> None:
        """Takes the step unless the attempt has ended. A refusal ends it."""
        if self.ending:
            return
        try:
            step()
        except GitextError as error:
            self.ending = error
        if self.ending:
            self._leave_ticket()

    def _follow(self, ticket: Ticket) -> None:
        self._leave_ticket()
        self.ticket = self._following.enter_context(ticket.follow())

    def _leave_ticket(self) -> None:
        self._following.close()
        self.ticket = None

    def arrive(self) -> None:
        """Takes a place in the queue, so that the lander expects the branch while it is validated."""
        if self.name and not self._options.dry_run:
            self.ending = cleanup.complete_earlier_finish(self._home, self.name)
        if not self.ending:
            self._checkout = preflight.find_checkout(self._project, self.name)
            self._project = targets.view_for_checkout(self._project, self._checkout)
            self._home = self._home.onto(self._project.target)
            if not self._options.dry_run:
                self._follow(queue.new_ticket(self._home, self._checkout.branch or ""))

    def build_request(self) -> None:
        request = preflight.build_request(self._project, self._checkout)
        options = self._options
        asked = request.replace(
            accept_config=options.accept_config,
            squash=options.squash,
            message=options.message,
            lands_stack=options.stack,
        )
        self._request = held_requests.keep_held_squash(self._home, asked)
        if self._options.dry_run or not self._attach():
            preflight.refuse_unready(self._project, self._checkout)
        is_outdated = request.label and request.label.keep_tip not in (None, request.tip)
        if not options.dry_run and (options.keep or is_outdated):
            keep_wish.note_wish(self._home, request, request.tip if options.keep else None)

    def _attach(self) -> bool:
        """Follows the branch's ticket if that asks for the same landing, and withdraws it otherwise."""
        for ticket, admitted in queue.find_tickets(self._home, self._request.branch):
            if not (ticket.is_ours and self._request.repeats(admitted.request)):
                ticket.withdraw("a later finish took its place")
            elif not self._was_undone(ticket.read_outcome()):
                self._follow(ticket)
                self._is_attached = True
                return True
        return False

    def _was_undone(self, outcome: Landed | Declined | None) -> bool:
        tip = self._home.default_tip()
        return isinstance(outcome, Landed) and not (tip and history.is_ancestor(self._home.repo, outcome.commit, tip))

    def submit(self) -> None:
        """Validates the branch and writes its ticket. A proposal and a dry run end here."""
        try:
            if not self._is_attached:
                self._validate_and_submit()
        except GitextError as refusal:
            error = self._fit_hint(refusal)
            if not self._options.dry_run:
                self._leave_ticket()
                review_holds.drop(self._home, self._request.branch)
                keep_wish.note_wish(self._home, self._request, None)
                declined = Declined.from_error(error)
                is_news = not outcomes.acts_for_owner(self._project, self._request)
                outcomes.record(self._home, self._request, declined, arrived=self._arrived, is_news=is_news)
                announcements.announce_outcome(self._home, self._request, declined)
            # The text has not been screened for secrets, so it is in no record.
            self.ending = finish_hints.repeat_wording(error, self._request, self._options.wording)

    def _fit_hint(self, error: GitextError) -> GitextError:
        error = finish_hints.aim_at_worktree(error, self._request, self._project.repo.root)
        return finish_hints.repeat_options(
            error, self._request, keep=self._options.keep, draft=self._options.draft, auto=self._options.auto
        )

    def _validate_and_submit(self) -> None:
        home, request, dry_run = self._home, self._request, self._options.dry_run
        if preflight.read_workflow_config(home, request).workflow == "pull-request":
            self._propose()
            if self._options.auto and not dry_run:
                self._hand_over()
            return
        if self._options.auto:
            raise UsageError(
                "USAGE",
                "--auto is for a pull request, and this project's workflow opens none.",
                remediation="Leave it out. To return before the branch has landed, use --no-wait",
            )
        if self._options.wording != Wording():
            raise UsageError(
                "USAGE",
                "--title and --body are for a pull request, and this project's workflow opens none.",
                remediation="Leave them out. To land one commit with a message of your own, use -m MESSAGE",
            )

        admitted = admit(home, request, _ensure_default_tip(home, request, dry_run=dry_run))
        if not dry_run:
            plan_gate.renew_claim(home, admitted)
        review = reviews.assess(home, admitted)
        # The lander decides about a branch whose parent may be finishing too.
        is_held = review.calls_for_hold and (admitted.is_judged or bool(review.waits_for))
        if admitted.is_judged:
            if not is_held:
                plan_gate.refuse_rejected_work(home, admitted)
            plan_gate.judge_plan(home, admitted)
        # Only a parent with a worktree may yet land ahead of it, so for any other the trial replay refuses at once.
        if self.ticket is None or not all(loan.worktree for loan in admitted.loans):
            self.ending = trial_replay.describe_landing(home, admitted, is_held=is_held)
            return
        if is_held:
            self._leave_ticket()
            answer = holding.hold_for_caller(home, admitted, review)
            self.ending = answer if self._options.wait else self._describe_queued(held=True)
            return
        with queue.submission_lock(home, request.branch):
            review_holds.drop(home, request.branch)
            if not self._attach():
                self.ticket.submit(admitted)

    def _propose(self) -> None:
        self._leave_ticket()
        home, request, options = self._home, self._request, self._options
        proposed = pull_request.finish(
            home, request, draft=options.draft, wording=options.wording, dry_run=options.dry_run
        )
        self.ending = proposed
        if not options.dry_run and keep_wish.is_wished(home, request):
            # Proposing may have rewritten the branch.
            keep_wish.note_wish(home, request, home.repo.resolve(refs.HEADS + request.branch))
        if not options.dry_run and (pull := proposed.pull_request) and pull.state == "merged":
            commit = pull.merge_commit or pull.head
            events.fire_event(home, announcements.build_event("landed", request, commit), once=commit)

    def _hand_over(self) -> None:
        """Leaves the proposal's merge to the forge, and cleans up if that is done at once."""
        proposed = self.ending
        if not (isinstance(proposed, Finished) and (pull := proposed.pull_request) and pull.state == "open"):
            return
        again = finish_hints.spell_again(self._request, keep=self._options.keep, auto=True)
        try:
            chosen = choose_request(self._home, self._request.branch)
            outcome = merge_pull_request(self._home, chosen, auto=True, finish=again)
        except GitextError as error:
            # The proposal stands, and so does its wait for a review.
            self.ending = error.with_details(f"The branch was pushed, and its pull request is {pull.url}")
            return
        self.ending = proposed.replace(pull_request=outcome.pull_request, auto_merge=outcome.auto_merge)
        if outcome.pull_request.state == "merged":
            self._checkout = preflight.find_checkout(self._project, self.name)
            self.build_request()
            self._propose()

    def leave_queued(self) -> None:
        self.ending = self._describe_queued(held=False)
        self._leave_ticket()

    def _describe_queued(self, *, held: bool) -> Queued:
        request, target = self._request, self._home.default_branch
        name = request.label.name if request.label else None
        return Queued(name=name, branch=request.branch, default_branch=target, tip=request.tip, held=held)

    def conclude(self, outcome: Landed | Declined) -> Ending:
        """Cleans up after a landing, tells the triggers, and gives up the ticket."""
        assert self.ticket
        outcomes.acknowledge(self._project, self._request)
        try:
            if isinstance(outcome, Landed):
                self.ending = cleanup.clean_up(self._home, self._request, outcome)
            elif outcome.is_held:
                self.ending = outcome.to_error() if self._options.wait else self._describe_queued(held=True)
            else:
                keep_wish.note_wish(self._home, self._request, None)
                error = self._fit_hint(outcome.to_error())
                self.ending = finish_hints.repeat_wording(error, self._request, self._options.wording)
        except GitextError as failure:
            self.ending = failure
        if self.ticket.is_open:
            announcements.announce_outcome(self._home, self._request, outcome, once=self.ticket.id)
        self.ticket.mark_reported()
        self._leave_ticket()
        return self.ending

    def withdraw(self) -> None:
        if self.ticket:
            self.ticket.withdraw("its finish was interrupted")


def _ensure_default_tip(project: Project, request: LandingRequest, *, dry_run: bool) -> str:
    """Returns the default branch's tip, first creating the branch from its upstream if this clone lacks it."""
    preflight.refuse_alias(project)
    if tip := project.default_tip():
        return tip
    upstream = project.upstream_tip()
    if upstream is None:
        raise preflight.build_no_default_branch_error(project, request.label.default_tip if request.label else None)
    if not dry_run:
        creation = refs.RefUpdate(ref=project.default_ref, old=None, new=upstream)
        refs.swap(project.repo, [creation], "gitext: follow upstream")
    return upstream
