r"""Tells a stacked worktree's own commits from its parent's, whatever has become of the parent since.

Here `wt/ui` was started from `wt/api` at B, which has since been amended to B2:

    o                 main
     \
      A---B2          wt/api
       \
        B---C         wt/ui

The label of `wt/ui` remembers B, so A and B are the parent's and only C is its own. While `wt/api` is open, an update
puts C on B2. Once `wt/api` has landed, B is superseded: a landing leaves it out, and moves C alone.

A commit that the parent dropped with nothing in its place is not superseded. The child may hold the only copy of it,
so a landing refuses and asks.
"""

from __future__ import annotations

from collections.abc import Sequence

from gitext.git import diffs, equivalent_commits, history, refs
from gitext.git.history import Commit
from gitext.git.worktrees import Checkout
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.project.records.model import timestamp
from gitext.project.registry import Label, Worktree
from gitext.value import Value
from gitext.workflow.worktrees import own_work
from gitext.workflow.worktrees.own_work import OwnWork


class Stack(Value):
    """Where a branch stands towards the one that it was stacked on."""

    work: OwnWork
    """What the target lacks, less what is superseded. It includes `borrowed`."""
    borrowed: tuple[str, ...] = ()
    """The parent's commits that the branch holds, and that have neither landed nor been superseded."""
    parent: str | None = None
    """The parent's branch, for as long as that has yet to land."""
    parent_tip: str | None = None

    @property
    def own(self) -> tuple[Commit, ...]:
        """The branch's own unlanded commits, parents first."""
        return tuple(commit for commit in self.work.commits if commit.id not in self.borrowed)


def find_stack(
    project: Project,
    branch: str,
    tip: str,
    default_tip: str,
    label: Label | None,
    merges: tuple[LandingRecord, ...] = (),
) -> Stack:
    """Finds a branch's parent and its own commits. For one that was never stacked, this is only `find_own_work`."""
    work = own_work.find_own_work(project, branch, tip, default_tip, label, merges)
    if label is None or label.parent is None:
        return Stack(work=work)
    parent_tip = _find_parent_tip(project, label)
    held = _find_parents_commits(project, branch, tip, default_tip, label, work, parent_tip)
    landed_tips = _find_landed_tips(project, label, default_tip, merges)
    is_open = parent_tip is not None
    if parent_tip and parent_tip != default_tip and _has_parent_landed(project, label, parent_tip):
        landed_tips, is_open = [*landed_tips, parent_tip], False
    superseded = _find_superseded(project, held, landed_tips, tip, label)
    borrowed = tuple(commit.id for commit in held if commit.id not in superseded)
    work = work.replace(
        commits=tuple(commit for commit in work.commits if commit.id not in superseded),
        superseded=(*work.superseded, *superseded),
    )
    # A parent that goes on after its landing, as with `finish --keep`, no longer holds the child back.
    if not is_open or (landed_tips and not borrowed):
        return Stack(work=work, borrowed=borrowed)
    return Stack(work=work, borrowed=borrowed, parent=label.parent, parent_tip=parent_tip)


def list_dropped(project: Project, stack: Stack, tip: str, label: Label | None) -> list[str]:
    """Lists the borrowed commits that the parent no longer has in any form. The child may hold the only copy."""
    held = [commit for commit in stack.work.commits if commit.id in stack.borrowed]
    in_parent = _find_superseded(project, held, [stack.parent_tip], tip, label) if stack.parent_tip and label else []
    return [commit for commit in stack.borrowed if commit not in in_parent]


def list_ancestors(label: Label | None, managed: Sequence[Worktree]) -> list[Worktree]:
    """Lists the worktrees below this one in its stack, the lowest first. It goes by the labels alone."""
    by_branch = {get_branch(worktree): worktree for worktree in managed}
    below: list[Worktree] = []
    while label and label.parent and (parent := by_branch.get(label.parent)) and parent not in below:
        below.insert(0, parent)
        label = parent.label
    return below


def list_chain(project: Project, name: str) -> list[str]:
    """Names the worktrees that must land before this one, the lowest first, and then itself."""
    chain = [name]
    while (worktree := registry.find(project, chain[0])) and worktree.label.parent:
        view, branch = registry.view_for(project, worktree.label), get_branch(worktree)
        tip, default_tip = project.repo.resolve(refs.HEADS + branch), view.default_or_upstream_tip()
        parent = tip and default_tip and find_stack(view, branch, tip, default_tip, worktree.label).parent
        below = find_worktree(project, parent) if parent else None
        if below is None or below.name in chain:
            break
        chain.insert(0, below.name)
    return chain


def get_branch(worktree: Worktree) -> str:
    # A worktree is on no branch while it rebases.
    return worktree.checkout.branch or worktree.checkout.rebasing or worktree.label.first_branch


def list_forks(project: Project, label: Label) -> list[str]:
    """Lists the commit that the worktree started from, and the parent's tips that updates have put it on."""
    return [commit.id for commit in project.repo.find_each([label.base, *label.forks]) if commit]


def note_fork(checkout: Checkout, commit: str) -> None:
    """Adds to the worktree's label a commit that its branch is about to be put on."""
    label = registry.label_of(checkout.git_dir)
    if label and commit not in (label.base, *label.forks):
        registry.write_label(checkout.git_dir, label.replace(forks=(*label.forks, commit)))


def find_worktree(project: Project, branch: str) -> Worktree | None:
    return next((worktree for worktree in registry.list_managed(project) if get_branch(worktree) == branch), None)


def _find_parent_tip(project: Project, label: Label) -> str | None:
    """Finds the parent's tip, unless the parent is gone. A later worktree may have taken its name."""
    tip = project.repo.resolve(f"{refs.HEADS}{label.parent}")
    parent = find_worktree(project, label.parent or "") if tip else None
    if parent is None or parent.label.created <= label.created:
        return tip
    # One that was only restored is younger too, but has been where the child started.
    return tip if label.base in history.former_values(project.repo, f"{refs.HEADS}{label.parent}") else None


def _has_parent_landed(project: Project, label: Label, parent_tip: str) -> bool:
    parent = find_worktree(project, label.parent or "")
    return own_work.has_landed(project, label.parent or "", parent_tip, parent.label if parent else None)


def _find_parents_commits(
    project: Project, branch: str, tip: str, default_tip: str, label: Label, work: OwnWork, parent_tip: str | None
) -> list[Commit]:
    """Picks the commits of `work` that came from the parent, or are copies of such."""
    if not work.commits:
        return []
    repo, forks = project.repo, list_forks(project, label)
    # Plain git may have put the branch on any tip that the parent has had.
    former = history.former_values(repo, f"{refs.HEADS}{label.parent}") if parent_tip else []
    theirs = set(history.commit_ids(repo, [*forks, *former, *filter(None, [parent_tip])], [default_tip]))
    held = theirs & work.unmerged
    if held.difference(history.commit_ids(repo, forks, [default_tip])):
        # The parent may also have merged the child.
        held -= own_work.find_written_commits(project, branch, label)
    if forks and forks[-1] in theirs and forks[-1] not in work.unmerged:
        # A plain rebase onto the default branch copies what the branch started from.
        fork = history.divergence(repo, forks[-1], tip)
        copies = equivalent_commits.pair_equivalents(repo, fork, [commit.id for commit in work.commits])
        held |= {copy.id for copy, original in copies.items() if original.id in theirs}
    return [commit for commit in work.commits if commit.id in held]


def _find_landed_tips(project: Project, label: Label, default_tip: str, merges: tuple[LandingRecord, ...]) -> list[str]:
    """Lists the parent's tips that have landed since the worktree was made, by the landings' records."""
    start = label.default_tip
    if start is None or start == default_tip or not project.repo.find(start):
        return []
    since = set(history.commit_ids(project.repo, [default_tip], [start]))
    records = [*store.read_many(project, LandingRecord, since), *(merge for merge in merges if merge.subject in since)]
    return [
        record.original_tip if project.repo.find(record.original_tip) else record.subject
        for record in records
        if record.branch == label.parent and record.time >= timestamp(label.created)
    ]


def _find_superseded(project: Project, held: list[Commit], landed_tips: list[str], tip: str, label: Label) -> list[str]:
    """Picks the parent's commits that landed, or that a landed commit with their subject or files has replaced."""
    if not (held and landed_tips):
        return []
    repo = project.repo
    start = [label.default_tip] if label.default_tip and repo.find(label.default_tip) else []
    landed = set(history.commit_ids(repo, landed_tips, start))
    successors = history.commits(repo, landed_tips, [tip], "--no-merges")
    subjects = {commit.subject for commit in successors}
    paths = {change.path for change in diffs.in_commits(repo, [commit.id for commit in successors])}

    def is_replaced(commit: Commit) -> bool:
        if commit.id in landed or commit.is_merge or commit.subject in subjects:
            return True
        return any(change.path in paths for change in diffs.in_commits(repo, [commit.id]))

    return [commit.id for commit in held if is_replaced(commit)]
