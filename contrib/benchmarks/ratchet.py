"""A ratcheted lint check of 5,000 files, against ruff alone."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target
from contrib.sandbox import Folder, expect

FILE_COUNT = 5000
FILES_PER_FINDING = 5
RUFF = "ruff"
IDLE = "a check that runs `true`"
_RUFF = (str(Path(sys.executable).with_name("ruff")), "check", "--isolated", "--no-cache", "--select=E,F")
_FUNCTION = """
def total_{number}_{step}(items, limit={step}):
    result = []
    for item in items:
        if item.size > limit:
            result.append(item.size * {number})
    return sum(result)

"""


def _module(number: int) -> str:
    unused = "" if number % FILES_PER_FINDING else "import os\n"
    return unused + "".join(_FUNCTION.format(number=number, step=step) for step in range(25))


def _contenders(scratch: Folder, form: str, output: str) -> dict[str, Contender]:
    command = (*_RUFF, f"--output-format={output}", ".")
    config = f"[checks.idle]\nrun = 'true'\n[checks.lint]\nrun = '''{shlex.join(command)}'''\nformat = '{form}'\n"
    files = {f"src/part{number % 50}/module{number}.py": _module(number) for number in range(FILE_COUNT)}
    repository = scratch.repository("linted").commit({**files, ".repo/config.toml": config}, "chore: start")
    counted = repository.run("git-repo", "check", "--baseline").stdout
    expect(f"allows {FILE_COUNT // FILES_PER_FINDING} findings" in counted, "the whole backlog in the baseline")
    repository.commit(
        {".repo/lint-baseline.json": (repository.path / ".repo/lint-baseline.json").read_text()}, "chore: count"
    )

    def seconds(*words: str, status: int = 0) -> float:
        run = Round(0)
        with run.timing():
            repository.run(*words, status=status)
        return run.seconds

    def idle(turn: Round) -> None:
        turn.seconds = seconds("git-repo", "check", "--no-cache", "idle")

    def ratcheted(turn: Round) -> None:
        """Start-up is what any check costs here: starting gitext, and finding out what the files hold."""
        idle(turn)
        turn.seconds = seconds("git-repo", "check", "--no-cache", "lint") - turn.seconds

    def alone(turn: Round) -> None:
        turn.seconds = seconds(*command, status=1)

    return {GITEXT: ratcheted, RUFF: alone, IDLE: idle}


BENCHMARKS = [
    Benchmark(
        name="ratchet",
        work="Lint ratchet beyond start-up, 5,000 files and 1,000 findings as JSON",
        contenders=lambda scratch: _contenders(scratch, "ruff", "json"),
        targets=[Target(RUFF, at_most=1.25), Target(IDLE)],
        rounds=11,
    ),
    Benchmark(
        name="ratchet-sarif",
        work="Lint ratchet beyond start-up, the same as SARIF",
        contenders=lambda scratch: _contenders(scratch, "sarif", "sarif"),
        targets=[Target(RUFF, at_most=1.25)],
        rounds=11,
    ),
]
