"""Prints a Markdown table of each command's time, its share of its budget, its growth and its memory."""

from __future__ import annotations

import itertools
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import click

from contrib.benchmarks import tools
from contrib.benchmarks.scale.building import SIZES, build
from contrib.benchmarks.scale.cases import CASES, VALIDATING
from contrib.benchmarks.scale.cases.case import Case
from contrib.sandbox import Folder, scratch_home

TIMES_GIT = 1.5
ALLOWANCE_SECONDS = 0.1
VALIDATING_ALLOWANCE_SECONDS = 0.2
MOST_MEGABYTES = 200
WITHOUT_HOOKS = "git -c core.hooksPath=/dev/null " + " ".join(
    f"-c hook.gitext-{event}.enabled=false" for event in ("commit-msg", "pre-push", "reference-transaction")
)

# A child's peak memory starts at its parent's, so the parent is a bare Python and not this program.
METER = """
import os, sys, time
started = time.perf_counter()
shell = os.posix_spawnp("sh", ["sh", "-c", sys.argv[1]], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(shell, 0)
print(time.perf_counter() - started, usage.ru_maxrss)
sys.exit(bool(status))
"""

_numbers = itertools.count(int(time.time() * 1000))


@dataclass(frozen=True)
class Measured:
    seconds: float
    budget: float
    megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.0f} ms, {self.seconds / self.budget:.0%}"


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("names", nargs=-1, type=click.Choice([case.name for case in CASES]))
@click.option("--size", "sizes", multiple=True, type=click.Choice(list(SIZES)), default=list(SIZES))
@click.option("--rounds", type=click.IntRange(min=1), help="By default more at a smaller size.")
@click.option("--keep", type=click.Path(path_type=Path), help="Build the repositories here, or use those that are.")
@click.option("--json", "as_json", is_flag=True, help="Give each timed command --json.")
def main(names: tuple[str, ...], sizes: tuple[str, ...], rounds: int | None, keep: Path | None, as_json: bool) -> None:
    programs = tools.gitext()
    with tempfile.TemporaryDirectory(prefix="gitext-") as temporary, ExitStack() as homes:
        root = (keep or Path(temporary)).resolve()
        repositories = {size: _repository(homes.enter_context(scratch_home(root / size, programs))) for size in sizes}
        click.echo(f"| Command | {' | '.join(sizes)} | Memory | Verdict |\n|{'---|' * (len(sizes) + 3)}")
        for case in (case for case in CASES if not names or case.name in names):
            timed = replace(case, command=case.command.replace("git-repo ", "git-repo --json ")) if as_json else case
            results = [_measure(place, timed, rounds or SIZES[size].rounds) for size, place in repositories.items()]
            click.echo(f"| {case.name} | {' | '.join(map(str, results))} | {_summary(results)} |")


def _repository(scratch: Folder) -> Folder:
    return scratch / "project" if (scratch.path / "project").exists() else build(scratch, SIZES[scratch.path.name])


def _summary(results: list[Measured]) -> str:
    megabytes = max(result.megabytes for result in results)
    is_within_budget = all(result.seconds <= result.budget for result in results)
    faults = {
        "time": not is_within_budget,
        "memory": megabytes >= MOST_MEGABYTES,
        "growth": len(results) == len(SIZES) and results[-1].seconds > 10 * results[-2].seconds,
    }
    short = [name for name, is_short in faults.items() if is_short]
    return f"{megabytes} MB | {'short: ' + ', '.join(short) if short else 'met'}"


def _measure(repository: Folder, case: Case, rounds: int) -> Measured:
    """The first round warms both up, and is not counted."""
    ours, floors = [], []
    for _ in range(rounds + 1):
        ours.append(_timed(repository, case.before, case.command, case.after))
        floors.append(_timed(repository, case.before, case.git, case.after))
    seconds, floor = (statistics.median(seconds for seconds, _ in turns[1:]) for turns in (ours, floors))
    allowance = VALIDATING_ALLOWANCE_SECONDS if case.name in VALIDATING else ALLOWANCE_SECONDS
    return Measured(seconds, TIMES_GIT * floor + allowance, max(megabytes for _, megabytes in ours[1:]))


def _timed(repository: Folder, before: str, line: str, after: str) -> tuple[float, int]:
    """The line's seconds, and the most memory that any one of its processes held, git's included."""
    folders = {"SHIMS": str(repository.path / ".git/gitext/shims"), "BENCHMARKS": str(Path(__file__).parents[1])}
    place = Folder(repository.path, {**repository.environment, **folders, "N": str(next(_numbers)), "G": WITHOUT_HOOKS})
    place.run("sh", "-c", before)
    seconds, peak = place.run("python", "-I", "-S", "-c", METER, line).stdout.split()
    place.run("sh", "-c", after)
    return float(seconds), int(peak) >> (20 if os.uname().sysname == "Darwin" else 10)


if __name__ == "__main__":
    main()
