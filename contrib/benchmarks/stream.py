"""A steady stream of branches, some of them broken, into a project whose check takes a while.

A good branch waits from the moment that it is handed in until `finish` returns, or until mergetrain has pushed it.
"""

from __future__ import annotations

import random
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import click

from contrib.benchmarks import projects, suites, tools
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target
from contrib.benchmarks.landing import MERGETRAIN
from contrib.benchmarks.queues import PLAIN_CHECK, Answer, GitextQueue, MergetrainQueue
from contrib.benchmarks.suites import Edit, Suite
from contrib.sandbox import Folder, expect

CHECK = "one check run"
RELEASED = "released gitext"
PATIENT = "callers left alone"
REFUSED = "good branches refused"
FLAKES = "failures of the flaky test"
ARRIVALS_PER_CHECK = 4
Queue = GitextQueue | MergetrainQueue


@dataclass(frozen=True)
class Branch:
    name: str
    edit: Edit
    is_good: bool

    @property
    def subject(self) -> str:
        return f"feat: make {self.name}"


@dataclass(frozen=True)
class Passage:
    """When a branch was handed in, and what came of it."""

    branch: Branch
    arrived: float
    answer: Answer


@dataclass(frozen=True)
class Stream:
    """One benchmark. `peer` is the contender beside gitext, if any, and `settings` go into each of gitext's checks."""

    build_suite: Callable[[], Suite] = suites.build_shop
    peer: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    has_flaky_test: bool = False
    branches: int = 24
    culprits: int = 4

    def contenders(self, scratch: Folder) -> dict[str, Contender]:
        scratch, suite = scratch.with_programs(tools.suite_tools()), self.build_suite()
        check_seconds = time_check(scratch, suite)

        def playing(name: str) -> Contender:
            return lambda turn: self.play(name, make_room(scratch, name, turn), suite, check_seconds, turn)

        return {name: playing(name) for name in (GITEXT, self.peer) if name} | {CHECK: lasting(check_seconds)}

    def play(self, name: str, scratch: Folder, suite: Suite, check_seconds: float, turn: Round) -> None:
        flaky_runs = scratch.path / "flaky-runs"
        if self.has_flaky_test:
            suite = suites.add_flaky_test(suite, flaky_runs, seed=turn.number)
        queue = self._open_queue(name, scratch, suite, check_seconds)
        warm_up(queue)
        branches = self.draw_branches(suite, seed=turn.number)
        for branch in branches:
            queue.add(branch.name).commit(branch.edit.apply(suite.files), branch.subject)
        flaky_runs.touch()

        passages = send(queue, branches, check_seconds / ARRIVALS_PER_CHECK)

        good = [passage for passage in passages if passage.branch.is_good]
        wait = statistics.mean(passage.answer.time - passage.arrived for passage in good)
        span = max(passage.answer.time for passage in good) - passages[0].arrived
        refused = [passage.branch.name for passage in good if not passage.answer.has_landed]
        click.echo(
            f"{name}, seed {turn.number}: mean wait {wait:.2f} s, or {wait / check_seconds:.2f} check runs; "
            f"{len(good) - len(refused)} of {len(good)} good branches landed in {span:.1f} s",
            err=True,
        )
        verify(queue, passages)
        turn.seconds = span if self.peer == PATIENT else wait
        if self.has_flaky_test:
            turn.counts = {REFUSED: len(refused), FLAKES: flaky_runs.read_text().count("F")}
        else:
            expect(not refused, f"{name} to land {', '.join(refused)}")

    def draw_branches(self, suite: Suite, seed: int) -> list[Branch]:
        chance = random.Random(seed)
        edits = chance.sample(suite.harmless, self.branches - self.culprits) + chance.sample(
            suite.faults, self.culprits
        )
        chance.shuffle(edits)
        return [Branch(f"change-{number}", edit, edit not in suite.faults) for number, edit in enumerate(edits)]

    def _open_queue(self, name: str, scratch: Folder, suite: Suite, check_seconds: float) -> Queue:
        if name == MERGETRAIN:
            return MergetrainQueue(scratch, suite.files)
        if name == RELEASED:
            scratch = scratch.with_programs(tools.suite_tools(), tools.released_gitext())
        if name == GITEXT and self.peer == PATIENT:
            return GitextQueue(scratch, suite.files, self.settings, patience=check_seconds / 3)
        return GitextQueue(scratch, suite.files, self.settings)


def make_room(scratch: Folder, name: str, turn: Round) -> Folder:
    """Makes an empty folder for one round of one contender."""
    room = scratch / f"{name.replace(' ', '-')}-{turn.number}"
    room.path.mkdir()
    return room


def time_check(scratch: Folder, suite: Suite) -> float:
    """Times the suite by itself, once a first run has compiled it."""
    checkout = projects.published(scratch, "alone", suite.files)
    checkout.run(*PLAIN_CHECK)
    turn = Round(1)
    with turn.timing():
        checkout.run(*PLAIN_CHECK)
    click.echo(f"{CHECK}: {turn.seconds:.2f} s", err=True)
    return turn.seconds


def lasting(seconds: float) -> Contender:
    """Returns a contender that stands for a time that is already measured."""

    def contender(turn: Round) -> None:
        turn.seconds = seconds

    return contender


def warm_up(queue: Queue) -> None:
    """Lands one branch, so that the queue has made its own worktree and run the check there."""
    queue.add("first").commit({"tests/README": "Run pytest.\n"}, "docs: say how to test")
    expect(queue.land("first").has_landed, "a first branch to land")


def send(queue: Queue, branches: Sequence[Branch], interval: float) -> list[Passage]:
    """Hands the branches in at even intervals, and waits for every answer."""
    opened = time.time()

    def hand_in(position: int, branch: Branch) -> Passage:
        time.sleep(max(0, opened + position * interval - time.time()))
        arrived = time.time()
        return Passage(branch, arrived, queue.land(branch.name))

    with ThreadPoolExecutor(len(branches)) as callers:
        return list(callers.map(hand_in, range(len(branches)), branches))


def verify(queue: Queue, passages: Sequence[Passage]) -> None:
    """Asks git whether no culprit landed, each caller was told the truth, and each refused branch is still there."""
    subjects = queue.destination.git("log", "--format=%s", "main").splitlines()
    for passage in passages:
        branch, has_landed = passage.branch, passage.answer.has_landed
        expect(branch.is_good or branch.subject not in subjects, f"the broken {branch.name} to be refused")
        expect(subjects.count(branch.subject) == has_landed, f"the history to agree with the answer for {branch.name}")
        if not has_landed:
            tip = queue.repository.git("log", "-1", "--format=%s", f"wt/{branch.name}")
            expect(tip == branch.subject, f"the refused {branch.name} to keep its commit")


def overtaking(scratch: Folder, build_suite: Callable[[], Suite] = suites.build_shop) -> dict[str, Contender]:
    scratch, suite = scratch.with_programs(tools.suite_tools()), build_suite()

    def contender(turn: Round) -> None:
        room = make_room(scratch, GITEXT, turn)
        queue = GitextQueue(room, suite.files, {"paths": ["shop", "tests", "pyproject.toml"]})
        warm_up(queue)
        queue.add("code").commit(suite.harmless[0].apply(suite.files), "refactor: round the total")
        queue.add("manual").commit({"docs/manual.md": "# The manual\n"}, "docs: name the manual")

        ahead = queue.repository.start("git-repo", "worktree", "finish", "code")
        while not scratch.list_processes(lambda process: "pytest" in " ".join(process.cmdline())):
            expect(not ahead.ends_within(0.05), "the branch ahead to start its check")
        with turn.timing():
            answer = queue.land("manual")
        click.echo(f"{GITEXT}: the docs-only branch took {turn.seconds:.2f} s", err=True)

        ahead.wait()
        changed = queue.repository.git("diff", "--name-only", "main~2", "main").splitlines()
        expect(answer.has_landed and changed == ["docs/manual.md", suite.harmless[0].path], "both branches to land")

    return {GITEXT: contender, CHECK: lasting(time_check(scratch, suite))}


BENCHMARKS = [
    Benchmark(
        name="stream",
        work="Mean wait in a stream of 24 branches, four broken",
        contenders=Stream(peer=MERGETRAIN).contenders,
        targets=[Target(CHECK, at_most=2.5), Target(MERGETRAIN, faster=8)],
        rounds=1,
        has_warm_up_round=False,
    ),
    Benchmark(
        name="stream-concurrent",
        work="Mean wait in the stream, with `concurrent = true`",
        contenders=Stream(settings={"concurrent": True}).contenders,
        targets=[Target(CHECK, at_most=1.8)],
        rounds=1,
        has_warm_up_round=False,
    ),
    Benchmark(
        name="stream-real",
        work=f"Mean wait in the stream, on the suite of Jinja {tools.JINJA_VERSION}",
        contenders=Stream(lambda: suites.unpack_jinja(tools.jinja_sdist()), peer=RELEASED).contenders,
        targets=[Target(RELEASED, faster=3), Target(CHECK)],
        rounds=1,
        has_warm_up_round=False,
    ),
    Benchmark(
        name="stream-killed",
        work="Time to land the stream, each caller killed after a third of a check and run again",
        contenders=Stream(peer=PATIENT).contenders,
        targets=[Target(PATIENT, at_most=1.1)],
        rounds=1,
        has_warm_up_round=False,
    ),
    Benchmark(
        name="stream-flaky",
        work="Mean wait in the stream, with a test that fails 20% of the time",
        contenders=Stream(has_flaky_test=True).contenders,
        targets=[Target(CHECK)],
        counts={REFUSED: 0},
        rounds=1,
        has_warm_up_round=False,
    ),
    Benchmark(
        name="overtake",
        work="A docs-only branch behind a running check with `paths`",
        contenders=overtaking,
        targets=[Target(CHECK, under_seconds=2)],
        rounds=1,
        has_warm_up_round=False,
    ),
]
