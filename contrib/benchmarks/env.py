"""Starting a command with many sealed values."""

from __future__ import annotations

from functools import partial

import pyrage

from contrib.benchmarks import projects
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Target, running
from contrib.sandbox import Folder

CLICK_FLOOR = '`python -c "import click"`'
VALUES = 200


def contenders(recipients: int, scratch: Folder) -> dict[str, Contender]:
    repository = projects.adopted(scratch)
    repository.run("git-repo", "env", "init")
    for number in range(1, recipients):
        key = str(pyrage.x25519.Identity.generate().to_public())
        repository.run("git-repo", "env", "key", "add", f"person{number}", key)
    values = "".join(f"VALUE_{number}=secret-{number:032}\n" for number in range(VALUES))
    repository.run("git-repo", "env", "import", "--scope", "dev", stdin=values)
    verify = f'test "$VALUE_7" = secret-{7:032}'
    return {
        GITEXT: running(repository, "git-repo", "env", "run", "--scope", "dev", "--", "sh", "-c", verify),
        CLICK_FLOOR: running(repository, "python", "-c", "import click"),
    }


BENCHMARKS = [
    Benchmark(
        name="env-run",
        work="`env run`, 200 sealed values, one recipient",
        contenders=partial(contenders, 1),
        targets=[Target(CLICK_FLOOR, at_most=4)],
        rounds=21,
    ),
    Benchmark(
        name="env-run-team",
        work="`env run`, 200 sealed values, the first of ten recipients",
        contenders=partial(contenders, 10),
        targets=[Target(CLICK_FLOOR)],
        rounds=21,
    ),
]
