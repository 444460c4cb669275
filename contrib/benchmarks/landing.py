"""Landing worktrees, against mergetrain.

Both are timed from the moment every branch is ready until the landed ones, and their worktrees, are gone. gitext
lands in the main checkout; mergetrain lands by pushing to a bare repository on the same disk.
"""

from __future__ import annotations

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from contrib.benchmarks import projects, tools
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target
from contrib.sandbox import Folder, expect

MERGETRAIN = "mergetrain"
CHECK_RUNS = "check runs"
LANDED = "branches landed"


def mergetrain_config(check: str) -> dict[str, str]:
    config = {"version": 2, "project": {"name": "bench"}, "gates": [{"name": "test", "run": check}]}
    return {".mergetrain.yaml": json.dumps(config)}


class Gitext:
    def __init__(self, scratch: Folder, check: str, *, concurrent: bool = False) -> None:
        self.repository = projects.adopted(scratch, check, concurrent=concurrent)
        self.destination = self.repository

    def add(self, name: str) -> Folder:
        return self.repository / self.repository.run("git-repo", "worktree", "add", name).stdout.strip()

    def land(self, names: Sequence[str], passing: Sequence[str]) -> None:
        finishes = [self.repository.start("git-repo", "worktree", "finish", name) for name in names]
        for name, finish in zip(names, finishes, strict=True):
            finish.wait(status=0 if name in passing else 1)


class Mergetrain:
    def __init__(self, scratch: Folder, check: str) -> None:
        self.repository = projects.project(scratch, MERGETRAIN, mergetrain_config(check))
        self.destination = scratch / self.repository.git("remote", "get-url", "origin")
        self.program = tools.python_peers() / MERGETRAIN
        # Its first command makes the queue's database, which many at once would race to do.
        self.repository.run(self.program, "daemon", "--once")

    def add(self, name: str) -> Folder:
        self.repository.git("pull", "--quiet", "--ff-only")
        return projects.plain_worktree(self.repository, name)

    def land(self, names: Sequence[str], passing: Sequence[str]) -> None:
        worktrees = self.repository / ".worktrees"
        enqueue = (self.program, "enqueue", "--auto", "--task")
        for queueing in [(worktrees / name).start(*enqueue, name, "--branch", f"wt/{name}") for name in names]:
            queueing.wait()
        self.repository.run(self.program, "daemon", "--once", status=0 if names == passing else 1)
        # It leaves clean-up to its users, and git cannot safely remove several worktrees at once.
        for name in passing:
            self.repository.git("worktree", "remove", worktrees.path / name)
        self.repository.git("branch", "--quiet", "-D", *(f"wt/{name}" for name in passing))


@dataclass(frozen=True)
class Scenario:
    branches: int
    check_seconds: int
    one_fails: bool = False

    def contenders(self, scratch: Folder) -> dict[str, Contender]:
        tally = scratch.path / "check-runs"
        pause = f"sleep {self.check_seconds}; " if self.check_seconds else ""
        check = f"echo >> {shlex.quote(str(tally))}; {pause}test ! -e broken"
        gitext, mergetrain = Gitext(scratch, check, concurrent=self.one_fails), Mergetrain(scratch, check)
        return {
            GITEXT: lambda turn: self._play(gitext, tally, turn),
            MERGETRAIN: lambda turn: self._play(mergetrain, tally, turn),
        }

    def _play(self, tool: Gitext | Mergetrain, tally: Path, turn: Round) -> None:
        names = [f"round{turn.number}-change{number}" for number in range(self.branches)]
        failing = names[len(names) // 2] if self.one_fails else None
        passing = [name for name in names if name != failing]
        worktrees = {name: tool.add(name) for name in names}
        for name, worktree in worktrees.items():
            files = {f"changes/{name}": name} | ({"broken": name} if name == failing else {})
            worktree.commit(files, f"feat: add {name}")
        tally.write_text("")

        with turn.timing():
            tool.land(names, passing)

        present = tool.destination.git("ls-tree", "--name-only", "main:changes").splitlines()
        landed = [name for name in names if name in present]
        expect(landed == passing, f"{len(passing)} branches to land in {tool.repository.path.name}, not {landed}")
        expect(not any(worktrees[name].path.exists() for name in passing), "landed worktrees to be removed")
        turn.counts = {CHECK_RUNS: len(tally.read_text()), LANDED: len(landed)}


TWICE_AS_FAST = [Target(MERGETRAIN, faster=2)]
BENCHMARKS = [
    Benchmark(
        name="finish-32",
        work="32 worktrees finish at once, 2 s check",
        contenders=Scenario(branches=32, check_seconds=2).contenders,
        targets=TWICE_AS_FAST,
        counts={CHECK_RUNS: 1, LANDED: 32},
        rounds=3,
    ),
    Benchmark(
        name="finish-16",
        work="16 at once, one fails the 2 s check",
        contenders=Scenario(branches=16, check_seconds=2, one_fails=True).contenders,
        targets=TWICE_AS_FAST,
        counts={LANDED: 15},
        rounds=3,
    ),
    Benchmark(
        name="finish-1",
        work="One worktree, trivial check",
        contenders=Scenario(branches=1, check_seconds=0).contenders,
        targets=TWICE_AS_FAST,
        rounds=11,
    ),
]
