"""Builds a repository of a given size, with a remote, worktrees and records."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from contrib.sandbox import Folder

# The remote doubles as a sibling, which has as many commits and plans, and no worktrees.
CONFIG = '[checks.test]\nrun = "true"\n[commands]\nnothing = "true"\n[repos]\nsibling = "../origin.git"\n'
SOURCE = "def step_{0}(value):\n    return value + {1}\n"


@dataclass(frozen=True)
class Size:
    files: int
    commits: int
    refs: int
    worktrees: int
    records: int
    rounds: int


SIZES = {
    "small": Size(files=200, commits=200, refs=10, worktrees=2, records=200, rounds=15),
    "tenth": Size(files=10_000, commits=10_000, refs=500, worktrees=10, records=10_000, rounds=5),
    "full": Size(files=100_000, commits=100_000, refs=5_000, worktrees=100, records=100_000, rounds=3),
}


def build(scratch: Folder, size: Size) -> Folder:
    """`work` and `plain` are whole worktrees. The others are sparse, as a hundred whole ones would fill a disk."""
    repository = scratch.repository("project")
    repository.git("fast-import", "--quiet", stdin="".join(_history(size)))
    commits = repository.git("rev-list", "main").split()
    repository.git("fast-import", "--quiet", stdin="".join(_landings(commits[: size.records])))
    repository.git("pack-refs", "--all")
    scratch.git("clone", "--quiet", "--mirror", "project", "origin.git")
    repository.git("remote", "add", "origin", scratch.path / "origin.git")
    repository.git("fetch", "--quiet", "origin", "main:refs/remotes/origin/main")
    repository.git("branch", "--quiet", "--set-upstream-to=origin/main")
    repository.git("config", "gc.auto", "0")
    repository.git("sparse-checkout", "set", "--sparse-index", "src/0/0", ".repo")
    repository.git("reset", "--quiet", "--hard")
    repository.run("git-repo", "init")
    for number in range(size.worktrees - 1):
        repository.run("git-repo", "worktree", "add", f"idle{number}")
        (repository / f".worktrees/idle{number}").commit({f"src/0/0/idle{number}.py": ""}, "feat: start something")
    repository.git("sparse-checkout", "disable")
    repository.run("git-repo", "worktree", "add", "work")
    repository.git("worktree", "add", "--quiet", "--detach", scratch.path / "plain")
    repository.run("python", Path(__file__).parents[1] / "backlog.py", "20")
    repository.run("git-repo", "sync")
    repository.run("git-repo", "map")
    return repository


def _history(size: Size) -> Iterator[str]:
    yield from _commit(1, "chore: start")
    yield _file(".repo/config.toml", CONFIG)
    yield from (_file(_path(number), SOURCE.format(number, 0)) for number in range(size.files))
    for mark in range(2, size.commits + 1):
        number = mark * 7919 % size.files
        yield from _commit(mark, f"fix: correct step {number}")
        yield _file(_path(number), SOURCE.format(number, mark))
    for number in range(size.refs):
        name = f"heads/topic/{number}" if number % 2 else f"tags/v0.0.{number}"
        yield f"reset refs/{name}\nfrom :{1 + number * (size.commits - 20) // size.refs}\n\n"


def _landings(commits: list[str]) -> Iterator[str]:
    yield from _commit(1, "Add records", "refs/notes/repo/landings")
    for number, (commit, base) in enumerate(itertools.pairwise(commits)):
        stamp = {"version": 1, "id": f"{number:016x}", "time": "2026-01-01T00:00:00.000000Z", "actor": "a@example.com"}
        landing = {"kind": "landing", "subject": commit, "branch": f"wt/{number}", "original_tip": commit, "base": base}
        yield _file(f"{commit[:2]}/{commit[2:]}", json.dumps(stamp | landing) + "\n")


def _commit(mark: int, message: str, ref: str = "refs/heads/main") -> Iterator[str]:
    yield f"commit {ref}\nmark :{mark}\ncommitter A <a@example.com> {1_600_000_000 + mark * 60} +0000\n"
    yield f"data {len(message)}\n{message}\n"


def _file(path: str, text: str) -> str:
    return f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"


def _path(number: int) -> str:
    return f"src/{number // 2500}/{number // 50 % 50}/step{number}.py"
