r"""Finds the unlanded commits that a branch holds although they are another branch's, as after `--base`.

Here `wt/ui` was started from `wt/api`, and later rebased onto `main`, which copied A and B:

    o---M              main
    |    \
    |     A'--B'--C'   wt/ui, which started at B
     \
      A---B            wt/api

`own_work` counts A', B' and C' as the work of `wt/ui`, since `main` has none of them. `find_loans` goes further:

1. It collects the suspects: commits that the branch took in without writing them, and copies of the commits that
   it started from. A' and B' have the patches of A and B, so those are their originals.
2. It asks each other worktree, and then each other ref, which originals it answers for. `wt/api` wrote A and B.
3. It drops a lender that has landed, or whose work was handed over to this worktree.

One loan remains: A' and B' from `wt/api`. So `wt/ui` waits for `wt/api`, and then lands C' alone. Had `wt/api` been
deleted or rewritten without landing, the loan would be marked as given up.
"""

from __future__ import annotations

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from gitext.gates.guard import kept_refs
from gitext.git import equivalent_commits, history, refs
from gitext.plans.work import journal_entries
from gitext.project import registry
from gitext.project.config.model import CANDIDATE_PREFIX
from gitext.project.project import Project
from gitext.project.records.kinds import HandoffRecord
from gitext.project.registry import Label, Worktree
from gitext.workflow.landing.request import Loan
from gitext.workflow.worktrees import own_work, stacks, trash
from gitext.workflow.worktrees.own_work import OwnWork

_REMOTES = "refs/remotes/"


def find_loans(
    project: Project, branch: str, tip: str, default_tip: str, label: Label | None, work: OwnWork
) -> tuple[Loan, ...]:
    """Lists what the branch has borrowed from each other branch, oldest first.

    A worktree's commits stay its own however the branch got them. Any other ref's do only if the branch started from
    them. Commits that no other branch or tag has are the branch's own, so that work can be rescued by its id, unless
    the branch was stacked on them.
    """
    if not work.commits:
        return ()
    repo, held = project.repo, [commit.id for commit in work.commits]
    published = [default_tip, *filter(None, [project.upstream_tip()])]
    taken_in = set(held).difference(history.made_on(repo, refs.HEADS + branch))
    if taken_in:
        taken_in -= own_work.find_written_commits(project, branch, label)
    if taken_in:
        taken_in.intersection_update(history.commit_ids(repo, [tip], published))
    originals = {commit: commit for commit in taken_in}
    # An update that was ended with plain git has left its fork beside the label's base.
    forks = [fork for fork in (label.forks if label else ()) if fork in work.unmerged]
    start = forks[-1] if forks else _find_start(project, branch, label)
    started_from = set(history.commit_ids(repo, [start], published)) if start and start != default_tip else set()
    if start and started_from and start not in work.unmerged:
        # A rebase onto the default branch copies what the branch started from.
        copies = equivalent_commits.pair_equivalents(repo, history.divergence(repo, start, tip), held)
        originals |= {copy.id: original.id for copy, original in copies.items() if original.id in started_from}
    if not originals:
        return ()

    lenders = _Lenders(project, branch, published, started_from & set(originals.values()))
    handed_over = _find_handed_over_branches(project, label)
    is_rescued = bool(start and repo.resolve(kept_refs.ref_for(start)))
    found = []
    for loan in [*lenders.list_worktrees(), *([] if is_rescued else lenders.list_other_refs())]:
        commits = tuple(commit for commit in held if originals.get(commit) in loan.commits)
        if commits and _get_branch_name(project, loan.ref) not in handed_over and not _has_landed(project, loan):
            found.append(loan.replace(commits=commits))
            originals = {commit: original for commit, original in originals.items() if commit not in commits}
    orphans = tuple(commit for commit in held if originals.get(commit) in started_from)
    if orphans and label and label.parent not in (None, *handed_over) and _was_given_up(project, label, start):
        found.append(Loan(ref=f"{refs.HEADS}{label.parent}", worktree=None, commits=orphans, is_given_up=True))
    return tuple(sorted(found, key=lambda loan: held.index(loan.commits[0])))


class _Lenders:
    """Lists the other refs, each with the commits that it would answer for."""

    def __init__(self, project: Project, branch: str, published: list[str], started_from: set[str]) -> None:
        self.project = project
        self.branch = branch
        self.published = published
        self.started_from = started_from
        self.managed = [worktree for worktree in registry.list_managed(project) if worktree.checkout.branch != branch]

    def list_worktrees(self) -> list[Loan]:
        with ThreadPoolExecutor() as pool:
            return list(pool.map(self._find_worktree_commits, self.managed))

    def _find_worktree_commits(self, worktree: Worktree) -> Loan:
        """Finds the commits that a worktree wrote, or that it added and the borrower started from."""
        repo, label = self.project.repo, worktree.label
        branch = stacks.get_branch(worktree)
        commits: set[str] = set()
        if branch not in (self.branch, self.project.default_branch) and (tip := repo.resolve(refs.HEADS + branch)):
            commits = own_work.find_written_commits(self.project, branch, label)
            if self.started_from and repo.find(label.base):
                commits |= self.started_from.intersection(history.commit_ids(repo, [tip], [label.base]))
            if label.onto != self.project.target and (there := registry.view_for(self.project, label).default_tip()):
                # What it has landed on another target is that branch's now.
                commits.intersection_update(history.commit_ids(repo, [tip], [there]))
        return Loan(ref=refs.HEADS + branch, worktree=label.name, commits=tuple(commits))

    def list_other_refs(self) -> list[Loan]:
        """Lists the branches without a worktree, and the tags, that hold commits which the borrower started from."""
        if not self.started_from:
            return []
        repo = self.project.repo
        managed = {worktree.checkout.branch for worktree in self.managed}
        contains = [f"--contains={commit}" for commit in self._find_oldest()]
        found = []
        for ref in refs.list_refs(repo, *contains, refs.HEADS, _REMOTES, refs.TAGS):
            name = _get_branch_name(self.project, ref)
            if name in (self.branch, self.project.default_branch, "HEAD", *managed):
                continue
            # A fetch brings the candidates that are on CI at that moment, and they are nobody's work.
            if name.startswith(CANDIDATE_PREFIX):
                continue
            commits = self.started_from.intersection(history.commit_ids(repo, [ref], self.published))
            if ref.startswith(refs.HEADS) and trash.find_former_name(self.project, name):
                # The branch of a removed worktree may itself be stacked on these commits.
                commits.intersection_update(history.made_on(repo, ref))
            found.append(Loan(ref=ref, worktree=None, commits=tuple(commits)))
        return found

    def _find_oldest(self) -> list[str]:
        """Finds the oldest of the commits that the borrower started from. Every lender holds one of them."""
        commits = history.commits(self.project.repo, list(self.started_from), (), "--no-walk")
        return [commit.id for commit in commits if self.started_from.isdisjoint(commit.parents)]


def _find_start(project: Project, branch: str, label: Label | None) -> str | None:
    """Finds the commit that the branch was made at, unless that was the default branch or its own copy on a remote."""
    if label and branch == label.first_branch and (label.kept or not label.taken_at):
        return label.base if label.base != label.default_tip and project.repo.find(label.base) else None
    creation = history.creation_of(project.repo, refs.HEADS + branch)
    own_copies = [f"{remote}/{branch}" for remote in refs.remotes(project.repo)]
    return creation.commit if creation and creation.source.removeprefix(_REMOTES) not in own_copies else None


def _find_handed_over_branches(project: Project, label: Label | None) -> Collection[str | None]:
    """Finds the branches whose work this worktree continues, because it started from a handoff of its plan."""
    if not (label and label.plan):
        return ()

    handoffs = [entry for entry in journal_entries.read(project, label.plan) if isinstance(entry, HandoffRecord)]
    return [handoff.branch for handoff in handoffs] if label.base in (handoff.tip for handoff in handoffs) else ()


def _was_given_up(project: Project, label: Label, start: str | None) -> bool:
    """Says whether the work that the worktree was stacked on has left its parent without landing."""
    tip = project.repo.resolve(f"{refs.HEADS}{label.parent}")
    start = start or label.base
    if tip and history.is_ancestor(project.repo, start, tip):
        return False
    return not own_work.has_landed(project, label.parent or "", start, None)


def _has_landed(project: Project, loan: Loan) -> bool:
    tip = project.repo.resolve(f"{loan.ref}^{{commit}}")
    worktree = registry.find(project, loan.worktree) if loan.worktree else None
    return tip is None or own_work.has_landed(project, loan.name, tip, worktree.label if worktree else None)


def _get_branch_name(project: Project, ref: str) -> str:
    """Returns the name of a branch, or of the branch that a remote-tracking ref follows."""
    prefixes = [refs.HEADS, *(f"{_REMOTES}{remote}/" for remote in refs.remotes(project.repo))]
    return next((ref.removeprefix(prefix) for prefix in prefixes if ref.startswith(prefix)), ref)
