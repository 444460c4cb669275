"""Judging a long range of commit messages, against commitlint."""

from __future__ import annotations

from contrib.benchmarks import projects, tools
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Target, running
from contrib.sandbox import Folder

COMMITLINT = "commitlint"
CLICK_FLOOR = '`python -c "import click"`'
COMMITS = 10_000
MESSAGES = (
    "fix: handle case {0}",
    "feat(parser): read field {0}\n\nThe old reader skipped it, so its value was lost on the way.",
    "refactor!: drop option {0}\n\nNothing used it.\n\nBREAKING CHANGE: the option is gone\nRefs: #{0}",
)


def contenders(scratch: Folder) -> dict[str, Contender]:
    repository = projects.adopted(scratch)
    write_history(repository)
    modules = tools.node_peers()
    config = modules / "@commitlint" / "config-conventional" / "lib" / "index.js"
    gitext = ("git-repo", "lint-message", "--range")
    commitlint = (modules / ".bin" / COMMITLINT, "--config", config, "--to", "history", "--from")

    # Both must find the one bad message, which lies just before the timed range.
    repository.run(*gitext, "main..history", status=1)
    repository.run(*commitlint, "main", status=1)
    return {
        GITEXT: running(repository, *gitext, "start..history"),
        COMMITLINT: running(repository, *commitlint, "start"),
        CLICK_FLOOR: running(repository, "python", "-c", "import click"),
    }


def write_history(repository: Folder) -> None:
    commits = [_commit("start", "not conventional", parent="refs/heads/main^0")]
    for number in range(COMMITS):
        message = MESSAGES[number % len(MESSAGES)].format(number)
        commits.append(_commit("history", message, parent="" if number else "refs/heads/start"))
    repository.git("fast-import", "--quiet", stdin="".join(commits))


def _commit(branch: str, message: str, *, parent: str) -> str:
    committer = "committer Sandbox <sandbox@example.com> 1700000000 +0000"
    start = f"from {parent}\n" if parent else ""
    return f"commit refs/heads/{branch}\n{committer}\ndata <<END\n{message}\nEND\n{start}\n"


BENCHMARKS = [
    Benchmark(
        name="lint-range",
        work="`lint-message --range`, 10,000 commits",
        contenders=contenders,
        targets=[Target(COMMITLINT, faster=8), Target(CLICK_FLOOR)],
        rounds=7,
    ),
]
