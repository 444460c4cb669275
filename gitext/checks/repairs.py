"""Runs the fixers on a copy of the staged content, and works out which of their changes a commit may take."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitext import files
from gitext.checks import jobs, landing_worktree, processes
from gitext.checks.copies import Copies
from gitext.checks.landing_worktree import LandingWorktree
from gitext.checks.processes import Job, Outcome
from gitext.checks.results import FAILED, CheckResult, describe_failure
from gitext.git import diffs, snapshots, trees
from gitext.git.diffs import Change
from gitext.git.repository import Repository
from gitext.git.work_tree_patches import is_regular_file
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import one_line, some
from gitext.value import Value

_LARGEST_BLANK_FILE = 4096
# The fixers that are written for pre-commit exit with 1 when they change a file, and GNU xargs turns that into 123.
_STATUSES_AFTER_A_CHANGE = (1, 123)


class Repair(Value):
    """The tree that was staged, and what the fixers made of it. Without `changes`, the two are the same."""

    staged: str
    tree: str
    changes: tuple[Change, ...] = ()
    remarks: tuple[str, ...] = ()
    """Lines on what was not taken and why, for a commit that is refused."""


def is_called_for(config: Config, results: Sequence[CheckResult]) -> bool:
    """Tells whether a check that restages has found fault with the content, rather than failed to run."""
    return any(
        config.checks[result.name].restage and result.state == FAILED and not (result.timed_out or result.lacks_program)
        for result in results
    )


def list_parents(repo: Repository, head: str) -> list[str]:
    """Lists HEAD and the commits that are being merged into it."""
    return [head, *files.read_line(os.path.join(repo.git_dir, "MERGE_HEAD")).split()]


def make(project: Project, config: Config, staged: str, parents: Sequence[str]) -> Repair:
    """Runs every fixer that restages, in a landing worktree. One's output may be what another has to repair."""
    untouched = Repair(staged=staged, tree=staged)
    names = [name for name, check in config.checks.items() if check.restage]
    with landing_worktree.claim(project, parents[0]) as worktree:
        if worktree.prepare(staged, parents[0], config, Copies(project, config)):
            return untouched
        for fixer in jobs.build_fix_jobs(project, worktree.root, config, names):
            outcome = _run_fixer(project, fixer)
            if outcome.fault:
                # It may have stopped halfway through a file.
                reason = f"Nothing was repaired: {outcome.fault}"
                return untouched.replace(remarks=tuple(describe_failure(reason, outcome.tail, outcome.log)))
        return _collect(project.repo, worktree, staged, parents)


def _run_fixer(project: Project, fixer: Job) -> Outcome:
    """Runs a fixer, and runs it again if its status may only mean that it has changed a file.

    A crash has that status too, and may leave half a file that passes every check. But it also fails the second time.
    """
    outcome = processes.run(project, [fixer])[fixer.name]
    if outcome.status in _STATUSES_AFTER_A_CHANGE:
        return processes.run(project, [fixer])[fixer.name]
    return outcome


def _collect(repo: Repository, worktree: LandingWorktree, staged: str, parents: Sequence[str]) -> Repair:
    """Stores the new content of the commit's own files. Modes stay, as many tools lose them by replacing a file."""
    own = _list_own_files(repo, staged, parents)
    modified = worktree.modified()
    taken = [path for path in modified if path in own and is_regular_file(worktree.root, path)]
    if emptied := [path for path in taken if _was_emptied(repo, worktree.root, staged, path)]:
        remark = f"Nothing was repaired, as the fixers would leave {name_paths(emptied)} empty."
        return Repair(staged=staged, tree=staged, remarks=(remark,))

    copy = repo.view(repo.at(worktree.root).git_dir, worktree.root)
    tree = snapshots.store_files(copy, staged, taken) if taken else staged
    written = diffs.between(repo, staged, tree)
    changes = [change.replace(new=change.new.replace(mode=change.old.mode)) for change in written]
    if changes != written:
        tree = trees.apply_changes(repo, staged, changes)

    remarks = []
    if left_out := sorted(set(modified) - set(taken)):
        remarks.append(
            f"The fixers' changes to {name_paths(left_out)} were left out: "
            "only the content of files that this commit changes is repaired."
        )
    repaired = tuple(change for change in changes if change.new != change.old)
    return Repair(staged=staged, tree=tree, changes=repaired, remarks=tuple(remarks))


def _list_own_files(repo: Repository, staged: str, parents: Sequence[str]) -> set[str]:
    """Lists the regular files that differ from every parent. A merge must not alter what it merely brings in."""
    by_parent = [
        {change.path for change in diffs.between(repo, parent, staged) if change.new.is_regular_file}
        for parent in parents
    ]
    return set.intersection(*by_parent)


def _was_emptied(repo: Repository, root: str, staged: str, path: str) -> bool:
    """Tells whether a file lost all of its text, as by `format <file >file`. An empty file passes most checks."""
    if os.path.getsize(os.path.join(root, path)):
        return False
    before = repo.read_up_to(f"{staged}:{path}", _LARGEST_BLANK_FILE)
    return before is None or bool(before.strip())


def name_paths(paths: Sequence[str]) -> str:
    return one_line(some(paths, 20))
