"""What agents ask all day, among thousands of plans and lessons, against starting any click program."""

from __future__ import annotations

import functools
import json
from pathlib import Path

from contrib.benchmarks import projects
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target, running
from contrib.sandbox import Folder, expect

CLICK = "`import click`"
MOST_MEGABYTES = 200
COMMANDS = {
    "next": ("next",),
    "context": ("context", "8"),
    "plan-list": ("plan", "list"),
    "lessons-match": ("lessons", "match", "src/area7/file.py"),
}

# Prints the most memory, in bytes, that the command or any of its children held.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def contenders(count: int, arguments: tuple[str, ...], scratch: Folder) -> dict[str, Contender]:
    repository = projects.adopted(scratch)
    repository.run("python", Path(__file__).with_name("backlog.py"), str(count))
    for number in range(3):
        repository.run("git-repo", "next", "--claim", "--local", "--owner", f"agent-{number}")
    ranked = json.loads(repository.run("git-repo", "next", "--json").stdout)["result"]
    expect(ranked["ready"] and len(ranked["ready"] + ranked["waiting"]) == count, "every plan is ranked")
    timed = running(repository, "git-repo", *arguments)

    def with_memory(turn: Round) -> None:
        timed(turn)
        if turn.number == 1:
            peak = int(repository.run("python", "-c", PEAK, "git-repo", *arguments).stdout) >> 20
            expect(peak < MOST_MEGABYTES, f"it needs under {MOST_MEGABYTES} MB, not {peak}")

    return {GITEXT: with_memory, CLICK: running(repository, "python", "-c", "import click")}


BENCHMARKS = [
    Benchmark(
        name=f"{name}-{count // 1000}k",
        work=f"`{name.replace('-', ' ')}`, {count:,} plans and lessons",
        contenders=functools.partial(contenders, count, arguments),
        targets=[Target(CLICK, at_most=bound)],
        rounds=11,
    )
    for count, bound in ((1000, 3), (10_000, 10))
    for name, arguments in COMMANDS.items()
]
