"""The secret check: what it adds to a lone `finish`, and how fast it reads."""

from __future__ import annotations

import sysconfig
from pathlib import Path

from contrib.benchmarks import projects
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target, running
from contrib.sandbox import Folder, expect

UNSCANNED = "`secrets.scan = false`"
LOG = "`git log -p`"
COMMITS, FILES, LINES = 100, 5, 200
SCAN = Path(__file__).with_name("timed_scan.py")


def finishes(scratch: Folder) -> dict[str, Contender]:
    def contender(name: str, scan: str) -> Contender:
        config = f"[checks.test]\nrun = 'true'\n[secrets]\nscan = {scan}\n"
        repository = projects.project(scratch, name, {".repo/config.toml": config})
        repository.run("git-repo", "init")

        def finish(turn: Round) -> None:
            change = f"change{turn.number}"
            worktree = repository / repository.run("git-repo", "worktree", "add", change).stdout.strip()
            worktree.commit({change: "".join(lines[:LINES]) + change}, f"feat: add {change}")
            with turn.timing():
                repository.run("git-repo", "worktree", "finish", change)
            expect((repository.path / change).exists(), f"{change} to land")

        return finish

    lines = _real_lines()
    return {GITEXT: contender("scanned", "true"), UNSCANNED: contender("unscanned", "false")}


def readers(scratch: Folder) -> dict[str, Contender]:
    repository = projects.project(scratch, "project")
    lines = _real_lines()
    texts = ("".join(lines[start : start + LINES]) for start in range(0, len(lines), LINES))
    for number in range(COMMITS):
        repository.commit({f"new/{number}/{part}.py": next(texts) for part in range(FILES)}, "feat: add")
    repository.commit({"leak": "ghp_" + "a1B2" * 9}, "feat: leak")

    def scan(turn: Round) -> None:
        seconds, *paths = repository.run("python", SCAN).stdout.split()
        expect(paths == ["leak"], f"the one planted token, not {paths}")
        turn.seconds = float(seconds)

    return {GITEXT: scan, LOG: running(repository, "git", "log", "-p", "--output=/dev/null", "origin/main..main")}


def _real_lines() -> list[str]:
    """Python's own library, as a scan's speed depends on the text."""
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = [line for source in sources for line in source.read_text(errors="replace").splitlines(keepends=True)]
    return (lines * 2)[: COMMITS * FILES * LINES]


BENCHMARKS = [
    Benchmark("secrets-finish", "A lone `finish`", finishes, [Target(UNSCANNED, at_most=1.1)], rounds=21),
    Benchmark("secrets-scan", "Scan 100,000 added lines for secrets", readers, [Target(LOG, at_most=3)], rounds=11),
]
