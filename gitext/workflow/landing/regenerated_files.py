"""Regenerates the files that a replay left as the landed side has them, and puts them into the replayed commits.

The commands run once, on the branch's last tree. Their result goes into the last commit that touched those files.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from gitext.errors import Refusal
from gitext.gates.contents.secrets import judge_secrets
from gitext.gates.messages.fixups import Fold
from gitext.git import diffs, trees
from gitext.git.diffs import Change
from gitext.git.history import Commit
from gitext.git.repository import Repository
from gitext.project.known_files import is_lock_file
from gitext.project.project import Project
from gitext.value import Value
from gitext.workflow.conflicts.generated import Order

Regenerate = Callable[[Order], Sequence[Change] | None]
"""Returns what regenerating changes. None leaves the landed side's files, for a replay that will not land."""


class Step(Value):
    """One fold of a replay, with the commit that it was put on, the tree that it gave, and the tip after it."""

    fold: Fold
    parent: str
    tree: str
    tip: str

    @property
    def was_dropped(self) -> bool:
        return self.tip == self.parent


def skip(_order: Order) -> None:
    """Runs nothing, for a dry run."""


def list_lost_edits(repo: Repository, order: Order, changes: Sequence[Change], fork: str, tip: str) -> list[str]:
    """Lists the lock files that came out without the branch's edit, from `fork` to `tip`.

    An upgrade is in no manifest, so no command can repeat it. It shows as an old line that is back and a new one gone.
    """
    results = {change.path: change.new.id for change in changes}

    def is_lost(path: str) -> bool:
        if path not in results:
            return True
        before, after, result = (_read_lines(repo, name) for name in (f"{fork}:{path}", f"{tip}:{path}", results[path]))
        return bool((before - after) & result and after - before - result)

    return [path for path in order.paths if is_lock_file(path) and is_lost(path)]


def _read_lines(repo: Repository, name: str) -> set[bytes]:
    found = repo.find(name, content=True)
    return {line.strip().rstrip(b",") for line in found.content.splitlines()} if found else set()


def amend(
    repo: Repository, steps: Sequence[Step], changes: Sequence[Change], commit: Callable[[Fold, str, str], str]
) -> list[Step]:
    """Puts the changes into the first of the steps, and rewrites the others on top of it.

    `commit` writes a fold's commit, given its tree and its parent.
    """
    amended, tip = [], steps[0].parent
    for step in steps:
        parent, tree = tip, trees.apply_changes(repo, step.tree, changes)
        if step is steps[0] or not step.was_dropped:
            tip = commit(step.fold, tree, parent)
        amended.append(Step(fold=step.fold, parent=parent, tree=tree, tip=tip))
    return amended


def touches(repo: Repository, commits: Sequence[str], paths: Collection[str]) -> bool:
    return any(change.path in paths for change in diffs.in_commits(repo, commits))


def find_step_to_amend(repo: Repository, steps: Sequence[Step], order: Order, changes: Sequence[Change]) -> int:
    """Finds the place of a landing's last step that touched the regenerated files, or else of its first."""
    paths = {*order.paths, *(change.path for change in changes)}
    for place in range(len(steps) - 1, 0, -1):
        if touches(repo, [commit.id for commit in steps[place].fold.commits], paths):
            return place
    return 0


def refuse_secrets(project: Project, order: Order, commits: Sequence[Commit]) -> None:
    """Refuses a secret that a command wrote, such as a private index's token."""
    try:
        judge_secrets(project, commits, order.config.secrets)
    except Refusal as found:
        raise found.replace(
            message=f"{order.branch} was not landed: a command of [landing.regenerate] wrote a secret.",
            remediation="Keep it out of what that command writes, then run the same command again.",
        ) from found
