"""Appending, looking up and syncing records: among 100,000 against among 100."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from contrib.benchmarks import projects
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target
from contrib.sandbox import Folder, expect
from gitext.project.records.notes import path_of

FEW = "among 100"
SIZES = {GITEXT: 100_000, FEW: 100}
NOTES = "refs/notes/repo/overrides"
PROGRAM = Path(__file__).with_name("timed_record.py")


def appending(repository: Folder) -> Contender:
    def contender(turn: Round) -> None:
        turn.seconds = _timed(repository, "append", f"new {turn.number}")

    return contender


def looking_up(repository: Folder) -> Contender:
    def contender(turn: Round) -> None:
        turn.seconds = _timed(repository, "read", "0")

    return contender


def syncing(repository: Folder) -> Contender:
    """Each side has one new record, so the timed sync fetches, merges and pushes."""
    remote = repository.git("remote", "get-url", "origin")
    other = repository / f"../{repository.path.name}-other"
    repository.run("git-repo", "sync")
    repository.git("clone", "--quiet", "--no-local", remote, other.path)
    other.run("git-repo", "sync")

    def contender(turn: Round) -> None:
        _timed(other, "append", f"theirs {turn.number}")
        other.run("git-repo", "sync")
        _timed(repository, "append", f"ours {turn.number}")
        with turn.timing():
            result = json.loads(repository.run("git-repo", "sync", "--json").stdout)["result"]
        expect(result["received"] == result["sent"] == [NOTES], "records to go both ways")

    return contender


def _at_each_size(make: Callable[[Folder], Contender]) -> Callable[[Folder], dict[str, Contender]]:
    return lambda scratch: {name: make(_filled(scratch, size)) for name, size in SIZES.items()}


def _timed(repository: Folder, action: str, name: str) -> float:
    seconds, found = repository.run("python", PROGRAM, action, _subject(name)).stdout.split()
    expect(found == "1", "one record on the object")
    return float(seconds)


def _subject(name: str) -> str:
    return hashlib.sha1(name.encode()).hexdigest()


def _filled(scratch: Folder, size: int) -> Folder:
    repository = projects.project(scratch, f"records-{size}")
    script = [f"commit {NOTES}\ncommitter Sandbox <sandbox@example.com> 1700000000 +0000\ndata 0\n"]
    for number in range(size):
        subject = _subject(str(number))
        stamp = {"version": 1, "kind": "override", "id": subject[:16], "time": "2026-01-01T00:00:00.000000Z"}
        line = json.dumps({**stamp, "subject": subject, "actor": "sandbox", "gate": "benchmark", "reason": "old"})
        script.append(f"M 100644 inline {path_of(subject)}\ndata {len(line) + 1}\n{line}\n")
    repository.git("fast-import", "--quiet", stdin="".join(script))
    return repository


BENCHMARKS = [
    Benchmark(
        "record-append", "append a record among 100,000", _at_each_size(appending), [Target(FEW, at_most=1.5)], 21
    ),
    Benchmark(
        "record-read", "look up a record among 100,000", _at_each_size(looking_up), [Target(FEW, at_most=1.5)], 21
    ),
    Benchmark("sync", "`sync` of two new records among 100,000", _at_each_size(syncing), [Target(FEW, at_most=2)], 7),
]
