"""Clones that each land a stream of branches, and `push` after every landing, to one bare remote.

The check sleeps, so the clones act as if each had a machine of its own. It notes every run in its clone.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import click

from contrib.benchmarks import projects, tools
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target
from contrib.benchmarks.queues import CONFIG
from contrib.benchmarks.stream import CHECK, RELEASED, lasting, make_room
from contrib.sandbox import Folder, expect

FAILED = "failed pushes"
EXCESS = "check runs beyond two for each push"
RUNS_FILE = "check-runs"
MOST_FAILURES = 5


@dataclass(frozen=True)
class Publication:
    """What it took to get one landing onto the remote. A `push` that fails is run again, and the wait goes on."""

    seconds: float
    runs: int
    failures: int


@dataclass(frozen=True)
class Team:
    """One benchmark. Of the clones that play for gitext, `outdated` run the released version."""

    clones: int
    outdated: int = 0
    landings: int = 4
    check_seconds: float = 2

    def contenders(self, scratch: Folder) -> dict[str, Contender]:
        def playing(name: str, outdated: int) -> Contender:
            def contender(turn: Round) -> None:
                room = make_room(scratch, name, turn)
                released = room.with_programs(tools.released_gitext())
                self.play(name, [room] * (self.clones - outdated) + [released] * outdated, turn)

            return contender

        return {
            GITEXT: playing(GITEXT, self.outdated),
            RELEASED: playing(RELEASED, self.clones),
            CHECK: lasting(self.check_seconds),
        }

    def play(self, name: str, places: Sequence[Folder], turn: Round) -> None:
        """Plays one round. `places` has the same folder once for each clone, with that clone's programs."""
        check = f'echo >>"$(git rev-parse --git-common-dir)/{RUNS_FILE}"; sleep {self.check_seconds:g}'
        projects.published(places[0], "project", {CONFIG: f"[checks.test]\nrun = '{check}'\n"})
        clones = [self._prepare_clone(place, f"clone-{number}") for number, place in enumerate(places)]

        with ThreadPoolExecutor(len(clones)) as machines:
            streams = list(machines.map(self._land_and_push, clones))

        subjects = (places[0] / "project.git").git("log", "--format=%s", "main").splitlines()
        wanted = [f"feat: add {branch}" for clone in clones for branch in self._name_branches(clone)]
        expect(sorted(subjects[:-1]) == sorted(wanted), "every landing to be on the remote once")
        _report(name, streams, turn)

    def _name_branches(self, clone: Folder) -> list[str]:
        return [f"{clone.path.name}-{number}" for number in range(self.landings)]

    def _prepare_clone(self, place: Folder, name: str) -> Folder:
        place.git("clone", "--quiet", "project.git", name)
        clone = place / name
        clone.run("git-repo", "init")
        for branch in self._name_branches(clone):
            worktree = clone / clone.run("git-repo", "worktree", "add", branch).stdout.strip()
            worktree.commit({f"{branch}.txt": branch}, f"feat: add {branch}")
        return clone

    def _land_and_push(self, clone: Folder) -> list[Publication]:
        stream = []
        for branch in self._name_branches(clone):
            clone.run("git-repo", "worktree", "finish", branch)
            stream.append(_publish(clone))
        return stream


def _publish(clone: Folder) -> Publication:
    runs = clone.path / ".git" / RUNS_FILE
    started, runs_before, failures = time.monotonic(), runs.stat().st_size, 0
    while (outcome := clone.run("git-repo", "push", status=None)).status:
        failures += 1
        expect(failures < MOST_FAILURES, f"{clone.path.name} to get its push through, not {outcome}")
    return Publication(time.monotonic() - started, runs.stat().st_size - runs_before, failures)


def _report(name: str, streams: Sequence[Sequence[Publication]], turn: Round) -> None:
    pushes = [push for stream in streams for push in stream]
    runs = sum(push.runs for push in pushes)
    waits = [max(push.seconds for push in stream) for stream in streams]
    turn.seconds = max(waits)
    turn.counts = {
        "pushes": len(pushes),
        "check runs in pushes": runs,
        EXCESS: max(0, runs - 2 * len(pushes)),
        "most check runs in one push": max(push.runs for push in pushes),
        FAILED: sum(push.failures for push in pushes),
    }
    click.echo(
        f"{name}, {len(streams)} clones: {runs / len(pushes):.2f} check runs for each push; "
        f"each clone's longest wait: {', '.join(f'{wait:.0f}' for wait in waits)} s",
        err=True,
    )


BENCHMARKS = [
    Benchmark(
        name=f"clones-{clones}",
        work=f"Longest `push` of {clones} clones that land and push four branches each",
        contenders=Team(clones).contenders,
        targets=[Target(RELEASED), Target(CHECK)],
        counts={FAILED: 0, EXCESS: 0},
        rounds=1,
        has_warm_up_round=False,
    )
    for clones in (2, 4, 8)
] + [
    Benchmark(
        name="clones-mixed",
        work="Longest `push` of four such clones, two of which run the released gitext",
        contenders=Team(4, outdated=2).contenders,
        targets=[Target(RELEASED), Target(CHECK)],
        counts={FAILED: 0},
        rounds=1,
        has_warm_up_round=False,
    ),
]
