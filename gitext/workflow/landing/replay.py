"""Replays one branch's own commits onto a commit, in memory. No ref and no file changes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from gitext.checks.ratchet.merge import settle
from gitext.errors import Refusal
from gitext.gates.contents.baseline import judge_baseline
from gitext.gates.messages import fixups
from gitext.gates.messages.fixups import Fold
from gitext.gates.messages.ranges import judge_commits
from gitext.git import cherry_pick, history
from gitext.git.history import Commit
from gitext.project.config.model import BASELINE_PATH
from gitext.project.project import Project
from gitext.text import counted, shell_word, some
from gitext.value import Value
from gitext.workflow.landing import stacking
from gitext.workflow.landing.request import AdmittedRequest
from gitext.workflow.worktrees import own_work


class Replayed(Value):
    base: str
    tip: str
    commits: int
    notices: tuple[str, ...] = ()


class _Conflict(Exception):
    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = list(paths)


def replay(project: Project, admitted: AdmittedRequest, onto: str, done: Collection[str] = ()) -> Replayed:
    """`onto` contains the tip that the branch was admitted on. `done` are commits that an earlier branch brought."""
    if admitted.loans:
        raise stacking.build_refusal(project, admitted)
    commits = [commit for commit in admitted.commits if commit.id not in done]
    try:
        replayed = _Replay(project, admitted, onto).run(commits)
    except _Conflict as conflict:
        if own_work.was_squashed(project, admitted.request.tip, admitted.default_tip):
            return Replayed(base=onto, tip=onto, commits=0)
        raise _build_conflict_refusal(
            project, admitted, conflict.paths, others_first=onto != admitted.default_tip
        ) from None
    _judge_baseline(project, admitted, replayed)
    return replayed


def _judge_baseline(project: Project, admitted: AdmittedRequest, replayed: Replayed) -> None:
    """A count that went down and up again on the branch can end above what has landed since it forked."""
    if not admitted.configs or admitted.request.accept_config or admitted.request.override is not None:
        return
    before, after = (project.repo.resolve(f"{commit}:{BASELINE_PATH}") for commit in (replayed.base, replayed.tip))
    if before != after:
        judge_baseline(project, history.commits(project.repo, [replayed.tip], [replayed.base]))


class _Replay:
    def __init__(self, project: Project, admitted: AdmittedRequest, onto: str) -> None:
        self.project = project
        self.repo = project.repo
        self.admitted = admitted
        self.request = admitted.request
        self.onto = onto
        self.subtrees = history.find_subtrees(self.repo, admitted.commits)

    def run(self, commits: list[Commit]) -> Replayed:
        # A subtree's merge is picked like any commit, and keeps the subtree's history as it is.
        commits = [commit for commit in commits if commit.id not in self.subtrees.imported]
        picks = [commit for commit in commits if not commit.is_merge or commit.id in self.subtrees.merges]
        if len(picks) == len(commits):
            return self._linear(picks)
        if self.admitted.work.inherited:
            # Merging it would bring those commits back, and picking would drop what its merges hold.
            raise _Conflict([])
        whole = cherry_pick.merge_commits(self.repo, self.onto, self.request.tip)
        if whole.conflicts:
            fork = history.merge_base(self.repo, self.onto, self.request.tip)
            whole = self._settled(whole, fork, self.onto, self.request.tip)
        if whole.conflicts:
            raise _Conflict(whole.conflicts)
        try:
            replayed = self._linear(picks)
            if self.repo.tree_of(replayed.tip) == whole.tree:
                return replayed
        except _Conflict:
            pass
        return self._as_one_commit(picks or commits, whole.tree)

    def _linear(self, commits: list[Commit]) -> Replayed:
        plain = fixups.unfolded(commits)
        folds = fixups.autosquash(commits)
        if folds == plain:
            replayed = self._apply(plain)
            self._judge(commits)
            return replayed
        expected = self.repo.tree_of(self.onto)
        for commit in commits:
            expected = self._picked(expected, commit)
        try:
            replayed = self._apply(folds)
            if self.repo.tree_of(replayed.tip) == expected:
                return self._judged(replayed)
        except _Conflict:
            pass
        replayed = self._worded(lambda keep: self._apply(fixups.squash_spans(commits, keep_messages=keep)))
        notice = "A fixup could not move up to its target, so the commits between them were squashed too."
        return replayed.replace(notices=(*replayed.notices, notice))

    def _as_one_commit(self, commits: list[Commit], tree: str) -> Replayed:
        if tree == self.repo.tree_of(self.onto):
            return Replayed(base=self.onto, tip=self.onto, commits=0)
        notice = "Its merges hold changes of their own, so it landed as one commit."

        def squashed(keep_messages: bool) -> Replayed:
            message = fixups.joined_message(fixups.autosquash(commits), keep_messages=keep_messages)
            tip = self._commit(Fold(commits=tuple(commits), message=message), tree, self.onto)
            return Replayed(base=self.onto, tip=tip, commits=1, notices=(notice,))

        return self._worded(squashed)

    def _worded(self, squash: Callable[[bool], Replayed]) -> Replayed:
        """Keeps all the squashed commits' messages if the policy allows that, else only the first."""
        try:
            return self._judged(squash(True))
        except Refusal:
            return self._judged(squash(False))

    def _judged(self, replayed: Replayed) -> Replayed:
        """Folding changes messages and sizes, so the policy sees the result too."""
        self._judge(history.commits(self.repo, [replayed.tip], [self.onto]))
        return replayed

    def _judge(self, commits: list[Commit]) -> None:
        if self.request.override is None:
            for config in self.admitted.configs:
                judge_commits(self.project, commits, config, allow_fixups=False)

    def _apply(self, folds: list[Fold]) -> Replayed:
        tip, count, unsigned = self.onto, 0, False
        for fold in folds:
            first = fold.commits[0]
            if fold.commits == (first,) and first.parents == (tip, *self.subtrees.merges.get(first.id, ())):
                tip, count = first.id, count + 1
                continue
            before = self.repo.tree_of(tip)
            tree = self._picked(before, first, direct=tip == self.onto)
            for commit in fold.commits[1:]:
                tree = self._picked(tree, commit)
            # As in a rebase, a commit that was empty on purpose stays and one that became empty goes.
            if tree != before or cherry_pick.is_empty(self.repo, first):
                tip, count = self._commit(fold, tree, tip), count + 1
                unsigned |= cherry_pick.is_signed(self.repo, first.id) and not cherry_pick.is_signed(self.repo, tip)
        notices = ("Replayed commits lost their signatures, as user.signingKey is not set.",) if unsigned else ()
        return Replayed(base=self.onto, tip=tip, commits=count, notices=notices)

    def _picked(self, tree: str, commit: Commit, *, direct: bool = False) -> str:
        """`direct` says that `tree` is that of `onto`."""
        forks_here = commit.parents and commit.parents[0] not in self.admitted.work.unmerged
        # A commit whose parent is on the default branch has that as its merge base anyway, which saves a process.
        if direct and forks_here:
            merged = cherry_pick.merge_commits(self.repo, self.onto, commit.id)
        else:
            merged = cherry_pick.pick(self.repo, tree, commit)
        merged = self._settled(merged, next(iter(commit.parents), None), tree, commit.id)
        if merged.conflicts:
            raise _Conflict(merged.conflicts)
        return merged.tree

    def _settled(self, merged: cherry_pick.Merge, base: str | None, ours: str, theirs: str) -> cherry_pick.Merge:
        if BASELINE_PATH not in merged.conflicts:
            return merged

        return settle(self.project, merged, base, ours, theirs)

    def _commit(self, fold: Fold, tree: str, parent: str) -> str:
        original, committer = fold.commits[0].id, self.request.committer
        parents, message = [parent], fold.message
        for commit in fold.commits:
            if sides := self.subtrees.merges.get(commit.id):
                parents += sides
                message = history.moved_subtree_message(commit, message, parent)
        return cherry_pick.recommit(
            self.repo, original, tree=tree, parents=parents, message=message, committer=committer
        )


def _build_conflict_refusal(
    project: Project, admitted: AdmittedRequest, paths: list[str], *, others_first: bool
) -> Refusal:
    request, default = admitted.request, project.default_branch
    there = f"git -C {shell_word(request.path)}" if request.path else "git"
    fields: dict[str, object] = {"branch": request.branch, "files": paths}
    if inherited := admitted.work.inherited:
        without = f"{there} rebase --onto {shell_word(default)} {inherited[-1][:12]}"
        return Refusal(
            "NEEDS_UNDONE_LANDING",
            f"{request.branch} was not landed: it builds on {counted(len(inherited), 'commit')} that left {default}.",
            remediation=f"Land that work again, or do without it: {without}",
            fields=fields | {"commits": list(inherited)},
        )
    rival = f"{default}, or a branch that landed with it," if others_first else default
    # A branch that resolved conflicts in merges would meet them all again in a rebase.
    verb = "merge" if any(commit.is_merge for commit in admitted.commits) else "rebase"
    if verb == "rebase" and admitted.work.has_lookalikes:
        verb += " --reapply-cherry-picks"
    return Refusal(
        "CONFLICT",
        f"{request.branch} was not landed: it and {rival} both changed {some(paths)}.",
        remediation=f"{there} {verb} {shell_word(default)}",
        fields=fields,
    )
