"""Knows which worktrees hold a pull request from a fork, whose code nobody here has vouched for."""

from __future__ import annotations

from gitext.errors import Refusal
from gitext.git import history, refs
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.registry import Label
from gitext.text import shell_word

# The label goes with its worktree, so the branch has a mark of its own. Git moves that when the branch is renamed.
_MARK = "gitextuntrusted"


def mark_branch(project: Project, branch: str, number: int) -> None:
    project.repo.run("config", f"branch.{branch}.{_MARK}", str(number), sheltered=True)
    project.repo.forget_settings()


def unmark_branch(project: Project, branch: str) -> None:
    if read_mark(project, branch):
        project.repo.run("config", "--unset-all", f"branch.{branch}.{_MARK}", sheltered=True)
        project.repo.forget_settings()


def read_mark(project: Project, branch: str) -> int | None:
    """Returns the number of the untrusted pull request that the branch holds, if it holds one."""
    branch = branch.removeprefix(refs.HEADS)
    number = project.repo.setting(f"branch.{branch}.{_MARK}")
    if number.isdecimal():
        return int(number)
    # A branch that came back from the trash has lost its settings.
    worktree = registry.find_by_branch(project, branch) if project.repo.find(refs.HEADS + branch) else None
    return worktree.label.untrusted if worktree else None


def find_request(project: Project, revision: str) -> int | None:
    """Returns the number of the untrusted pull request that a revision holds, by whatever name that is given."""
    if number := read_mark(project, revision):
        return number
    repo = project.repo
    has_marks = any(key.endswith(f".{_MARK}") for key in repo.settings)
    commit = repo.resolve(f"{revision}^{{commit}}") if has_marks else None
    if commit is None:
        return None
    for label in (worktree.label for worktree in registry.list_managed(project)):
        if label.untrusted and history.is_ancestor(repo, label.base, commit):
            view = registry.view_for(project, label)
            landed = filter(None, [view.default_tip(), view.upstream_tip()])
            if not any(history.is_ancestor(repo, label.base, tip) for tip in landed):
                return label.untrusted
    return None


def spell_trust(label: Label) -> str:
    return f"git repo worktree add {shell_word(label.name)} --pr {label.untrusted} --trust"


def warn_of_no_setup(project: Project, label: Label) -> None:
    if label.untrusted:
        project.listener.warn(
            f"{label.name} holds a fork's code, so it got no setup and no copy of your ignored files. "
            f"Once you have read it: {spell_trust(label)}"
        )


def refuse(label: Label | None, outcome: str) -> None:
    """Refuses work that would run an untrusted worktree's code. `outcome` is a clause such as "no check was run"."""
    if label and label.untrusted:
        raise Refusal(
            "UNTRUSTED_WORKTREE",
            f"{label.name} holds pull request {label.untrusted} from a fork, which is not trusted, so {outcome}.",
            details=[f"Read it first: git repo worktree diff {shell_word(label.name)}"],
            remediation=spell_trust(label),
            fields={"name": label.name, "number": label.untrusted},
        )
