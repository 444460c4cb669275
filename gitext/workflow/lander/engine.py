"""Lands everyone who is waiting: gathers the facts, asks the scheduler, and does what it says."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Sequence

from gitext.checks import durations
from gitext.checks.pass_lookup import known_passes
from gitext.checks.results import GateResult
from gitext.errors import GitextError, Refusal
from gitext.git.refs import RefUpdate
from gitext.project.config.model import Config
from gitext.project.console import explain_exception
from gitext.project.project import Project
from gitext.text import counted, some
from gitext.workflow.lander import refusals
from gitext.workflow.lander.likely_tests import LikelyTests
from gitext.workflow.lander.line import Line, Member, WaitingBranch
from gitext.workflow.lander.model import (
    Branch,
    CheckFacts,
    Excuse,
    Findings,
    Land,
    Queue,
    Refuse,
    Result,
    Run,
    Runs,
)
from gitext.workflow.lander.regenerations import Pending
from gitext.workflow.lander.runs import Gates, Runner, StartedRun
from gitext.workflow.lander.scheduler import decide
from gitext.workflow.landing import activity, branch_move, flakes, obstacles, plan_gate, queue, reports
from gitext.workflow.landing.activity import ActiveRun, Activity
from gitext.workflow.landing.request import Landed
from gitext.workflow.landing.setup_notice import word_setup_notice

_MOST_RACES = 10
_MOST_GATHERING_SECONDS = 3
_MOST_REGENERATING_SECONDS = 10


def land_until_idle(project: Project, should_stop: Callable[[], bool]) -> None:
    """Gives each ticket of this account its outcome, and returns when none is left or `should_stop` says so."""
    with queue.landing_lock(project):
        branch_move.complete_interrupted(project)
    runner, line = Runner(), Line(project)
    try:
        engine = _Engine(project, runner, line)
        while not should_stop() and engine.turn():
            pass
    finally:
        runner.close()
        line.regenerations.keep_only(())
        activity.publish(project, Activity())


class _Engine:
    def __init__(self, project: Project, runner: Runner, line: Line) -> None:
        self._project = project
        self._runner = runner
        self._line = line
        self._findings = Findings()
        self._likely_tests = LikelyTests(project)
        self._group: object = None
        self._members: list[Member] = []
        self._changes: dict[tuple[str, str], frozenset[str] | None] = {}
        self._busy_checks: frozenset[str] = frozenset()
        self._gathering_since: float | None = None
        self._has_news = False
        self._races = 0

    def turn(self) -> bool:
        """Acts on whatever has happened, and waits a moment for more. Returns False once nobody is waiting."""
        has_news = self._line.read_queue() | self._follow_default_branch() | self._has_news
        has_news |= self._line.regenerations.take_news()
        self._has_news = False
        has_gathered = self._gathering_since is not None and not self._may_gather_on()
        if has_news or has_gathered or self._busy_checks != self._find_busy_checks():
            self._decide_and_act()
        if self._has_news:
            return True
        self._line.decline_orphans()
        if self._line.is_empty:
            return False
        for result in self._runner.collect(queue.POLL_SECONDS / (1 if self._runner.running else 3)):
            self._learn(result)
        return True

    def _follow_default_branch(self) -> bool:
        """Starts afresh if someone else has moved the default branch."""
        tip = self._project.default_tip() or ""
        if tip == self._line.tip:
            return False
        self._line.tip = tip
        self._start_afresh()
        return True

    def _start_afresh(self) -> None:
        self._runner.stop(self._runner.running)
        self._findings = Findings()

    def _learn(self, result: Result) -> None:
        self._line.forget_pruned_replays()
        self._has_news = True
        if result.verdict == "unjudged":
            self._deal_with_unjudged(result)
        else:
            self._findings = self._findings.with_result(result)
        if result.verdict != "passed":
            # Blame tries branches apart, which the links of a stack cannot be. They go one after the other instead.
            for name in result.stack:
                if (waiting := self._line.waiting.get(name)) and waiting.admitted.follows:
                    waiting.may_follow = False

    def _deal_with_unjudged(self, result: Result) -> None:
        """Answers the branches of a run on which CI gave no verdict, unless one of them may have kept it from leaving.

        That one goes on alone, where its refusal is about its own commits, and the others get a run without it.
        """
        evidence = self._runner.evidence[result.number]
        # A run on the default branch itself was for the sake of the whole group.
        names = evidence.held_back or result.stack or [member.waiting.ticket.id for member in self._members]
        is_suspected = isinstance(evidence.error, Refusal) and evidence.held_back != () and len(result.stack) > 1
        for waiting in filter(None, map(self._line.waiting.get, names)):
            if is_suspected:
                waiting.lands_alone = True
            else:
                error = refusals.build_unjudged_error(evidence, waiting.admitted, self._project.default_branch)
                self._line.decline(waiting, error)

    def _decide_and_act(self) -> None:
        self._members = self._line.choose_group()
        self._busy_checks = self._find_busy_checks()
        if gone := {name for result in self._findings.results for name in result.stack} - self._line.waiting.keys():
            self._findings = self._findings.without(gone)
        group = self._members[0].waiting.group if self._members else None
        if group != self._group or self._has_lost_a_follower():
            self._group = group
            self._start_afresh()
        if not self._members:
            self._gathering_since = None
            return

        decision = decide(self._describe_queue())
        self._has_news = not isinstance(decision, Runs)
        match decision:
            case Runs():
                self._run(decision.wanted)
            case Land():
                self._land(decision)
                self._likely_tests.note_outcomes()
            case Refuse():
                self._refuse(decision)
                self._likely_tests.note_outcomes()
                self._findings = self._findings.after_refusal(decision)
            case Excuse():
                if decision.is_flaky:
                    self._report_flake(decision.failure)
                self._likely_tests.avoid(decision.failure.tests)
                self._findings = self._findings.after_excuse(decision)
        self._runner.forget_all_but(self._findings.results)

    def _has_lost_a_follower(self) -> bool:
        """Says whether a run or a result holds a stacked branch that can no longer go with its parents."""
        apart = {name for name, waiting in self._line.waiting.items() if waiting.admitted.follows}
        apart.difference_update(member.waiting.ticket.id for member in self._members)
        runs = [*(started.run for started in self._runner.running), *(result.run for result in self._findings.results)]
        return any(apart.intersection(run.stack) for run in runs)

    @property
    def _gates(self) -> Gates:
        first = self._members[0].waiting
        return Gates(caller=first.caller, configs=first.admitted.checked_by)

    def _describe_queue(self) -> Queue:
        gates, running = self._gates, self._runner.running
        batched = {name for started in running if started.run.purpose != "overtake" for name in started.run.stack}
        may_overtake = running or any(result.run.purpose == "overtake" for result in self._findings.results)
        screening = self._likely_tests.describe_screening(gates) if len(self._members) > 1 else None
        line = [
            Branch(
                name=waiting.ticket.id,
                changes=self._find_changes(waiting) if may_overtake and waiting.ticket.id not in batched else None,
                brings_its_checks=waiting.admitted.changes_config,
                likely_tests=self._likely_tests.find(waiting) if screening else (),
                was_refused=screening is not None and waiting.was_refused,
            )
            for waiting in (member.waiting for member in self._members)
        ]
        failed = {result.check for result in self._findings.results if result.is_failure}
        return Queue(
            line=tuple(line),
            findings=self._findings,
            running=tuple(started.run for started in running),
            busy_checks=self._busy_checks,
            slots=gates.slots,
            checks={name: self._describe_check(gates, name) for name in gates.names if name in failed},
            screening=screening,
        )

    def _describe_check(self, gates: Gates, name: str) -> CheckFacts:
        recent = (flake for flake in flakes.list_recent(self._project) if flake.check == name)
        return CheckFacts(
            retries=max(config.checks[name].retries for config in gates.configs if name in config.checks),
            usual_seconds=durations.usual_seconds(self._project, name),
            is_timed_cold=durations.is_timed_cold(self._project, name),
            flaky_tests=frozenset(test for flake in recent for test in flake.tests),
        )

    def _find_busy_checks(self) -> frozenset[str]:
        runs = (started for started in self._runner.running if started.run.purpose != "overtake")
        return frozenset(name for started in runs for name in started.unfinished_checks)

    def _find_changes(self, waiting: WaitingBranch) -> frozenset[str] | None:
        """Finds the checks whose inputs the branch changes, or that have no pass on those inputs."""
        key = (waiting.ticket.id, self._line.tip)
        configs = waiting.admitted.checked_by
        if len(configs) != 1 or not any(check.paths for check in configs[0].checks.values()):
            return None
        if key not in self._changes:
            self._changes = {known: found for known, found in self._changes.items() if known[1] == self._line.tip}
            self._changes[key] = None
            if alone := self._line.build([waiting.ticket.id]):
                commits = (self._line.tip, self._line.tip_of(alone))
                before, after = (
                    known_passes(waiting.caller, commit, configs[0], "finish").results for commit in commits
                )
                pairs = zip(before, after, strict=True)
                self._changes[key] = frozenset(
                    new.name for old, new in pairs if old.inputs != new.inputs or not new.passed
                )
        return self._changes[key]

    def _run(self, wanted: Sequence[Run]) -> None:
        self._runner.stop([started for started in self._runner.running if started.run not in wanted])
        under_way = [started.run for started in self._runner.running]
        new = [run for run in wanted if run not in under_way]
        if not self._should_gather(new):
            for run in new:
                self._start(run)
        self._publish_activity()

    def _should_gather(self, new: Sequence[Run]) -> bool:
        """Holds a new batch back for a moment while others are still validating."""
        is_new_batch = any(run.is_screen or (run.is_whole and run.purpose == "batch") for run in new)
        is_searching = any(result.is_failure for result in self._findings.results)
        if is_new_batch and not is_searching and self._may_gather_on():
            self._gathering_since = self._gathering_since or time.monotonic()
            return True
        self._gathering_since = None
        return False

    def _may_gather_on(self) -> bool:
        """Says whether more branches are expected, and the batch has not yet waited too long for them."""
        waited = time.monotonic() - self._gathering_since if self._gathering_since else 0
        if waited < _MOST_REGENERATING_SECONDS and self._line.regenerations.expects_result:
            return True
        return waited < _MOST_GATHERING_SECONDS and self._line.expects_more

    def _start(self, run: Run) -> None:
        try:
            members = self._line.build(run.stack, may_regenerate=True)
        except Pending:
            # The end of the regeneration is news, and then the scheduler asks again.
            return
        if members is None:
            self._learn(Result(run=run, verdict="unbuildable", check=run.check or ""))
        elif run.is_whole and members and not self._try(self._refuse_if_obstructed, members):
            self._has_news = True
        else:
            self._runner.start(
                StartedRun(run, self._gates, members, self._line.tip_of(members), self._find_config(run))
            )

    def _find_config(self, run: Run) -> Config | None:
        """Finds the config by which a probe runs its check: the one under which that check failed."""
        if run.is_screen:
            return self._gates.configs[0]
        failures = (result for result in self._findings.results if result.is_failure and result.check == run.check)
        return next((self._runner.evidence[failure.number].config for failure in failures), None)

    def _refuse_if_obstructed(self, members: list[Member]) -> None:
        """Finds out before the checks run what would stop the landing after them."""
        branch = self._project.default_branch
        branch_move.refuse_while_rebasing(self._project, branch)
        if len(members) == 1:
            return
        if blocked := obstacles.find_for_default_branch(self._project, self._line.tip, self._line.tip_of(members)):
            raise obstacles.Obstructed(
                f"{branch} was not moved", obstacles.find_checkout(self._project, branch), blocked
            )

    def _land(self, land: Land) -> None:
        run, checks = land.passed.run, self._runner.evidence[land.passed.number].checks
        members = self._line.build(run.stack)
        if members is None or self._line.tip_of(members) != checks.commit:
            self._findings = self._findings.after_outdating(land.passed)
            return
        for flake in land.flakes:
            self._report_flake(flake)
        changed = {
            name for member in members for name in self._changes.get((member.waiting.ticket.id, self._line.tip)) or ()
        }
        if not (
            self._are_still_allowed(members) and self._try(functools.partial(self._advance, checks=checks), members)
        ):
            return
        if run.purpose == "overtake":
            self._findings = self._findings.after_overtaking(run.stack, changed)
        else:
            self._findings = self._findings.after_landing(run.stack)
            self._runner.follow_landing(run.stack)

    def _are_still_allowed(self, members: list[Member]) -> bool:
        """Judges each branch by its plan and its reviews as they stand now, and declines those that may not land."""
        for waiting in (member.waiting for member in members):
            try:
                waiting.admitted = plan_gate.judge(self._project, waiting.admitted)
            except GitextError as error:
                self._line.decline(waiting, error)
        return all(member.waiting.ticket.id in self._line.waiting for member in members)

    def _advance(self, members: list[Member], checks: GateResult) -> None:
        project, new = self._project, self._line.tip_of(members)
        records = [
            record
            for member in members
            for record in reports.build_records(
                member.waiting.caller, member.waiting.admitted, member.replayed, new, checks
            )
        ]
        move = RefUpdate(ref=project.default_ref, old=self._line.tip, new=new)
        outcomes = {member.waiting: self._report_landed(member, len(members), checks) for member in members}
        with queue.landing_lock(project):
            branch_move.complete_interrupted(project)
            if not all(waiting.ticket.begin_move(landed) for waiting, landed in outcomes.items()):
                raise branch_move.BranchMoved(move.branch)
            branch_move.advance(project, move, f"gitext: land {self._name(members)}", add=records)
            self._line.tip, self._races = new, 0
            for waiting, landed in outcomes.items():
                self._line.answer(waiting, landed)

    def _report_landed(self, member: Member, batch: int, checks: GateResult) -> Landed:
        landed = reports.report_landed(self._project, member.waiting.admitted, member.replayed)
        setup = word_setup_notice(self._project, member.replayed.base, member.replayed.tip)
        notices = (*landed.notices, *dict.fromkeys(member.waiting.notices), *setup)
        return landed.replace(batch=batch, checks=reports.summarize_checks(checks), notices=notices)

    def _try(self, step: Callable[[list[Member]], None], members: list[Member]) -> bool:
        """Takes a step for these branches. If it fails, declines those that the error is about, and returns False."""
        try:
            step(members)
        except (GitextError, OSError) as error:
            self._deal_with(explain_exception(error), members)
            return False
        return True

    def _deal_with(self, error: GitextError, members: list[Member]) -> None:
        if isinstance(error, branch_move.BranchMoved) and self._races < _MOST_RACES:
            self._races += 1
            return
        if isinstance(error, obstacles.Obstructed) and self._decline_obstructed(members, error.paths):
            return
        for member in members:
            if len(members) == 1 or error.retryable:
                self._line.decline(member.waiting, error)
            else:
                # The fault may lie with any one of them. Alone, each finds out for itself.
                member.waiting.lands_alone = True

    def _decline_obstructed(self, members: list[Member], blocked: list[str]) -> bool:
        """Declines the first member that touches a blocked path, and says whether there was one."""
        project = self._project
        for member in members:
            if paths := obstacles.filter_touched(project, member.replayed.base, member.replayed.tip, blocked):
                what = f"{member.waiting.admitted.request.branch} was not landed"
                checkout = obstacles.find_checkout(project, project.default_branch)
                self._line.decline(member.waiting, obstacles.Obstructed(what, checkout, paths))
                return True
        return False

    def _refuse(self, refuse: Refuse) -> None:
        evidence = self._runner.evidence[refuse.failure.number]
        for waiting in (self._line.waiting[name] for name in refuse.names):
            error = refusals.build_error(refuse, evidence, waiting.admitted, self._project.default_branch)
            self._line.decline(waiting, error)

    def _report_flake(self, failure: Result) -> None:
        results = self._runner.evidence[failure.number].checks.results
        check = next((result for result in results if result.name == failure.check and not result.passed), None)
        if check is None:
            return
        flakes.record(self._project, check.name, check.failed_tests, check.log)
        what = some(check.failed_tests) if check.failed_tests else f"the check {check.name}"
        for name in failure.stack:
            self._line.waiting[name].notices.append(f"Flaky, and not this branch's fault: {what}. Its log: {check.log}")

    def _publish_activity(self) -> None:
        runs = tuple(
            ActiveRun(
                tickets=started.run.stack,
                description=self._describe_run(started.run),
                started=started.started,
                lands=started.run.is_whole,
            )
            for started in self._runner.running
        )
        usual = (durations.usual_seconds(self._project, name) for name in self._gates.names)
        activity.publish(self._project, Activity(runs=runs, usual_seconds=max(filter(None, usual), default=None)))

    def _describe_run(self, run: Run) -> str:
        members = [member for member in self._members if member.waiting.ticket.id in run.stack]
        subject = self._name(members) if members else self._project.default_branch
        if run.is_whole:
            return f"Checking {subject}"
        if run.is_screen:
            return f"Trying the likeliest tests on {subject}"
        return f"A check failed; trying {counted(len(run.tests), 'test') if run.tests else run.check} on {subject}"

    @staticmethod
    def _name(members: Sequence[Member]) -> str:
        if len(members) == 1:
            return members[0].waiting.admitted.request.branch
        return counted(len(members), "branch", "branches")
