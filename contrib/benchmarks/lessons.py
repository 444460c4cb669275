"""What lessons add to a commit, and how fast they are matched."""

from __future__ import annotations

import functools

from contrib.benchmarks import projects
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target, running
from contrib.sandbox import Folder, expect

CLICK = '`python -c "import click"`'
NO_LESSONS = "gitext with no lessons"
GLOBS = ("src/part{0}/**", "**/*_{0}.py", "src/*/file{0}.{{txt,md}}", "docs/page{0}.md")


def add_lessons(repository: Folder, count: int) -> None:
    folder = repository.path / ".git" / "lessons"
    folder.mkdir()
    for number in range(count):
        front = f'---\npaths: ["{GLOBS[number % len(GLOBS)].format(number)}", "lib/area{number}/*.c"]\n---\n'
        body = f"# Rule {number}\n\n## Mistake\n{'It went wrong. ' * 15}\n\n## Fix\n{'Do it well. ' * 25}\n"
        (folder / f"lesson-{number}.md").write_text(front + body)
    repository.run("git-repo", "lessons", "import", folder)


def commit_contenders(scratch: Folder) -> dict[str, Contender]:
    taught, bare = (projects.project(scratch, name, {".repo/config.toml": ""}) for name in ("taught", "bare"))
    for repository in (taught, bare):
        repository.run("git-repo", "init")
    add_lessons(taught, 1000)
    return {GITEXT: _committing(taught, shows=True), NO_LESSONS: _committing(bare, shows=False)}


def _committing(repository: Folder, *, shows: bool) -> Contender:
    worktree = projects.plain_worktree(repository, "work")
    memory = repository.path / ".git" / "worktrees" / "work" / "gitext-lessons-shown"

    def contender(turn: Round) -> None:
        # Every round pays for showing a lesson, which is the dearer case.
        memory.unlink(missing_ok=True)
        worktree.stage({f"src/part4/new{number}.txt": str(turn.number) for number in range(5)})
        with turn.timing():
            worktree.git("commit", "--quiet", "--message", "feat: raise the counters")
        expect(memory.exists() == shows, "a lesson is shown exactly where there is one")

    return contender


def match_contenders(scratch: Folder, count: int) -> dict[str, Contender]:
    repository = projects.adopted(scratch)
    add_lessons(repository, count)
    command = ("git-repo", "lessons", "match", "src/part4/file14.txt", "docs/page3.md")
    return {GITEXT: running(repository, *command), CLICK: running(repository, "python", "-c", "import click")}


BENCHMARKS = [
    Benchmark(
        name="lessons-commit",
        work="`git commit` that shows one of 1,000 lessons",
        contenders=commit_contenders,
        targets=[Target(NO_LESSONS, extra_seconds=0.015)],
        rounds=31,
    ),
    *(
        Benchmark(
            name=f"lessons-match-{count}",
            work=f"`lessons match`, {count:,} lessons",
            contenders=functools.partial(match_contenders, count=count),
            targets=[Target(CLICK, at_most=bound)],
            rounds=21,
        )
        for count, bound in ((1000, 3), (10_000, 10))
    ),
]
