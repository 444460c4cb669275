"""Verifying a long range, against judging its messages alone."""

from __future__ import annotations

from contrib.benchmarks import messages, projects
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Target, running
from contrib.sandbox import Folder

LINT = "`lint-message --range`"


def contenders(scratch: Folder) -> dict[str, Contender]:
    repository = projects.adopted(scratch)
    messages.write_history(repository)
    repository.run("git-repo", "override", "--reason", "A record for verify to fetch", "--", "true")
    repository.run("git-repo", "sync")

    # It must find the one bad message, which lies just before the timed range.
    repository.run("git-repo", "verify", "main..history", status=1)
    return {
        GITEXT: running(repository, "git-repo", "verify", "start..history"),
        LINT: running(repository, "git-repo", "lint-message", "--range", "start..history"),
    }


BENCHMARKS = [
    Benchmark(
        name="verify",
        work="`verify`, 10,000 commits",
        contenders=contenders,
        targets=[Target(LINT, at_most=3)],
        rounds=7,
    ),
]
