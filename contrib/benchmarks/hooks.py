"""What gitext's hooks add to everyday git, against hook managers and against a hook that does nothing."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable

from contrib.benchmarks import projects, tools
from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target
from contrib.sandbox import Folder, expect

PRE_COMMIT = "pre-commit"
PREK = "prek"
NO_HOOKS = "no hooks"
IDLE_HOOK = "an sh hook that does nothing"

COMMITTED_CONFIG = 'style = "conventional"\nsubject_capitalized = false\n'
REBASED_COMMITS = 10
LOOSE_BRANCHES = 1000


def commit_contenders(scratch: Folder) -> dict[str, Contender]:
    guarded = {
        GITEXT: projects.adopted(scratch),
        PRE_COMMIT: _managed_by(PRE_COMMIT, scratch),
        PREK: _managed_by(PREK, scratch),
    }
    worktrees = {name: projects.plain_worktree(repository, "work") for name, repository in guarded.items()}
    for worktree in worktrees.values():
        # A hook that is not running would be very fast.
        worktree.run("git", "commit", "--allow-empty", "--message", "not conventional", status=1)
    worktrees[NO_HOOKS] = projects.plain_worktree(projects.project(scratch, "plain"), "work")
    return {name: _committing(worktree) for name, worktree in worktrees.items()}


def _managed_by(manager: str, scratch: Folder) -> Folder:
    """The manager's best case: one installed hook, which runs a compiled linter that is already there."""
    entry = f"{shlex.quote(str(tools.python_peers() / 'committed'))} --commit-file"
    hook = {"id": "committed", "name": "committed", "language": "system", "entry": entry, "stages": ["commit-msg"]}
    config = json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})
    files = {".pre-commit-config.yaml": config, "committed.toml": COMMITTED_CONFIG}
    repository = projects.project(scratch, manager, files)
    repository.run(tools.python_peers() / manager, "install", "--hook-type", "commit-msg")
    return repository


def _committing(worktree: Folder) -> Contender:
    def contender(turn: Round) -> None:
        worktree.stage({"counter": str(turn.number)})
        with turn.timing():
            worktree.git("commit", "--quiet", "--message", "feat: raise the counter", "--message", "It was too low.")

    return contender


def _beside_an_idle_hook(work: Callable[[Folder], Contender]) -> Callable[[Folder], dict[str, Contender]]:
    def contenders(scratch: Folder) -> dict[str, Contender]:
        idle = projects.project(scratch, "idle")
        hook = idle.path / ".git" / "hooks" / "reference-transaction"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text("#!/bin/sh\nexit 0\n")
        hook.chmod(0o755)
        guarded = projects.adopted(scratch)
        guarded.run("git", "commit", "--allow-empty", "--message", "feat: prove that main is guarded", status=128)
        return {GITEXT: work(guarded), IDLE_HOOK: work(idle)}

    return contenders


def _rebasing(repository: Folder) -> Contender:
    base = projects.plain_worktree(repository, "base").commit({"base": ""}, "feat: add a base").git("rev-parse", "HEAD")
    worktree = projects.plain_worktree(repository, "work")
    for number in range(REBASED_COMMITS):
        worktree.commit({f"step{number}": ""}, f"feat: add step {number}")
    tip = worktree.git("rev-parse", "HEAD")

    def contender(turn: Round) -> None:
        worktree.git("reset", "--hard", tip)
        with turn.timing():
            worktree.git("rebase", "--quiet", base)
        expect(worktree.git("rev-parse", f"HEAD~{REBASED_COMMITS}") == base, "the commits to be rebased")

    return contender


def _collecting(repository: Folder) -> Contender:
    loose = repository.path / ".git" / "refs" / "heads" / "loose"

    def contender(turn: Round) -> None:
        # Moving a packed branch makes it loose again.
        commit = repository.git("commit-tree", "-m", f"round {turn.number}", "HEAD^{tree}")
        updates = "".join(f"update refs/heads/loose/{number} {commit}\n" for number in range(LOOSE_BRANCHES))
        repository.git("update-ref", "--stdin", stdin=updates)
        expect(len(list(loose.glob("*"))) == LOOSE_BRANCHES, "the branches to be loose files")
        with turn.timing():
            repository.git("gc", "--quiet")
        expect(not list(loose.glob("*")), "the branches to be packed")

    return contender


BENCHMARKS = [
    Benchmark(
        name="commit",
        work="`git commit` in a worktree",
        contenders=commit_contenders,
        targets=[Target(PRE_COMMIT, faster=3.5), Target(PREK, at_most=2), Target(NO_HOOKS)],
        rounds=41,
    ),
    Benchmark(
        name="rebase",
        work="Rebase of 10 commits",
        contenders=_beside_an_idle_hook(_rebasing),
        targets=[Target(IDLE_HOOK, at_most=1.3)],
        rounds=21,
    ),
    Benchmark(
        name="gc",
        work="gc with 1,000 loose branches",
        contenders=_beside_an_idle_hook(_collecting),
        targets=[Target(IDLE_HOOK, at_most=1.3)],
        rounds=5,
    ),
]
