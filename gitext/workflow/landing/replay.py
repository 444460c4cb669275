r"""Replays one branch's own commits onto a commit, in memory. No ref and no file changes.

This is `git rebase --autosquash`, except that it never stops to ask. Here F is `fixup! A`:

    o---M  onto
     \
      A---B---F

    M---(A+F)---B'    usually: F moves up and is folded into A
    M---(A+B+F)       if F cannot move past B, or moving it would change the final tree

Where git gives up on a file, the rules in `conflicts/` get their turn.

A commit that already sits on the right parent keeps its id, and one that becomes empty is dropped.

A branch with merges is first merged with `onto` as a whole, which gives the tree that it must end at. If picking its
other commits arrives at that tree, the merges are simply dropped. If not, they hold edits of their own, and the branch
lands as one commit with that tree. A subtree's merge stays a merge.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from gitext.errors import Refusal
from gitext.gates.contents.baseline import judge_baseline
from gitext.gates.messages import fixups
from gitext.gates.messages.fixups import Fold
from gitext.gates.messages.ranges import judge_commits
from gitext.git import cherry_pick, history
from gitext.git.diffs import Change
from gitext.git.history import Commit
from gitext.git.subtrees import find_subtrees, moved_subtree_message
from gitext.project.config.loading import ConfigError
from gitext.project.config.model import BASELINE_PATH, Config, LandingConfig
from gitext.project.project import Project
from gitext.project.records.kinds import ResolvedFile
from gitext.text import counted, some
from gitext.value import Value
from gitext.workflow.conflicts.generated import Order, list_generated
from gitext.workflow.conflicts.resolver import Resolved, Resolver
from gitext.workflow.landing import picks, regenerated_files, squash, stacking
from gitext.workflow.landing.regenerated_files import Regenerate, Step
from gitext.workflow.landing.request import AdmittedRequest
from gitext.workflow.worktrees import own_work


class Replayed(Value):
    """The commits from `base` to `tip` that a replay made. `commits` is their number."""

    base: str
    tip: str
    commits: int
    notices: tuple[str, ...] = ()
    resolved: tuple[ResolvedFile, ...] = ()
    copies: tuple[tuple[str, str], ...] = ()
    """Each commit that was rewritten and not folded, with what it became."""


class _Conflict(Exception):
    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = list(paths)


def replay(
    project: Project,
    admitted: AdmittedRequest,
    onto: str,
    done: Collection[str] = (),
    *,
    regenerate: Regenerate,
    checked_by: Sequence[Config] | None = None,
) -> Replayed:
    """Replays the branch onto `onto`, or refuses if it conflicts or holds another branch's commits.

    `onto` contains the tip that the branch was admitted on. `done` are the commits that an earlier branch of the batch
    has brought already. `checked_by` are the configs whose checks will run on the result, if not the request's own.
    `regenerate` answers for the generated files that conflict.
    """
    if admitted.loans and not admitted.can_follow(done):
        raise stacking.build_refusal(project, admitted)
    commits = [commit for commit in admitted.commits_to_land if commit.id not in done]
    attempt = _Replay(project, admitted, onto, admitted.checked_by if checked_by is None else checked_by)
    try:
        replayed = attempt.complete(attempt.run(commits), regenerate)
    except _Conflict as conflict:
        if own_work.was_squashed(project, admitted.request.tip, admitted.default_tip):
            return Replayed(base=onto, tip=onto, commits=0)
        raise _build_conflict_refusal(
            project, admitted, conflict.paths, others_first=onto != admitted.default_tip
        ) from None
    _judge_baseline(project, admitted, replayed)
    return replayed


def read_target_config(project: Project, admitted: AdmittedRequest) -> Config:
    """Reads the config that says how conflicts are resolved. It is never one that the branch has committed."""
    try:
        committed = project.config_for(admitted.default_tip, project.default_branch)
    except ConfigError:
        return Config(landing=LandingConfig(resolve=False))
    return committed or (None if admitted.changes_config else admitted.request.uncommitted_config) or Config()


def _judge_baseline(project: Project, admitted: AdmittedRequest, replayed: Replayed) -> None:
    """Refuses a replay that raises the lint baseline.

    A count that went down and up again on the branch can end above what has landed since it forked.
    """
    if not admitted.configs or admitted.request.accept_config or admitted.request.override is not None:
        return
    before, after = (project.repo.resolve(f"{commit}:{BASELINE_PATH}") for commit in (replayed.base, replayed.tip))
    if before != after:
        judge_baseline(project, history.commits(project.repo, [replayed.tip], [replayed.base]))


class _Replay:
    def __init__(self, project: Project, admitted: AdmittedRequest, onto: str, checked_by: Sequence[Config]) -> None:
        self.project = project
        self.repo = project.repo
        self.admitted = admitted
        self.request = admitted.request
        self.onto = onto
        self.subtrees = find_subtrees(self.repo, admitted.commits)
        self._checked_by = checked_by
        self._steps: list[Step] = []
        self._resolved: list[ResolvedFile] = []
        """What the rules have settled in the current attempt."""

    def run(self, commits: list[Commit]) -> Replayed:
        # A subtree's merge is picked like any commit, and keeps the subtree's history as it is.
        commits = [commit for commit in commits if commit.id not in self.subtrees.imported]
        picked = [commit for commit in commits if not commit.is_merge or commit.id in self.subtrees.merges]
        if len(picked) == len(commits):
            return self._replay_linear(picked)
        if self.admitted.work.inherited:
            # Merging it would bring those commits back, and picking would drop what its merges hold.
            raise _Conflict([])
        arriving = self.request.tip
        if others := self.admitted.work.others:
            # With those as its parents, `onto` counts as having had the commits that are not to land.
            landed = cherry_pick.throwaway_commit(self.repo, self.repo.tree_of(self.onto), self.onto, *others)
        else:
            landed = self.onto
        whole = cherry_pick.merge_commits(self.repo, landed, arriving)
        tree = whole.tree
        if whole.conflicts:
            fork = history.merge_base(self.repo, landed, arriving)
            tree = self._resolve(whole, fork, self.onto, arriving).tree
        resolved = tuple(self._resolved)
        try:
            replayed = self._replay_linear(picked)
            if self.repo.tree_of(replayed.tip) == tree:
                return replayed
        except _Conflict:
            pass
        return self._squash_into_one(picked or commits, tree).replace(resolved=resolved)

    def complete(self, replayed: Replayed, regenerate: Regenerate) -> Replayed:
        """Regenerates the files that are still the landed side's, and notes what each commit became."""
        if paths := tuple(list_generated(replayed.resolved)):
            config = read_target_config(self.project, self.admitted)
            by_hand = stacking.word_update(self.request.label, self.request.path)
            order = Order(
                branch=self.request.branch, commit=replayed.tip, paths=paths, config=config, remediation=by_hand
            )
            if (changes := regenerate(order)) is not None:
                replayed = self._amend(replayed, order, changes)
        kept = (step for step in self._steps if not step.was_dropped and len(step.fold.commits) == 1)
        return replayed.replace(copies=tuple((step.fold.commits[0].id, step.tip) for step in kept))

    def _amend(self, replayed: Replayed, order: Order, changes: Sequence[Change]) -> Replayed:
        commits, last = self.admitted.commits, self.request.tip
        has_merges = any(commit.is_merge for commit in commits)
        fork = history.merge_base(self.repo, self.onto, last) if has_merges else next(iter(commits[0].parents), None)
        if lost := regenerated_files.list_lost_edits(self.repo, order, changes, fork or self.onto, last):
            raise _Conflict(lost)
        if not changes:
            return replayed
        start = regenerated_files.find_step_to_amend(self.repo, self._steps, order, changes)
        self._steps[start:] = regenerated_files.amend(self.repo, self._steps[start:], changes, self._commit)
        tip = self._steps[-1].tip
        made = history.commits(self.repo, [tip], [self.onto], "--first-parent")
        self._judge(made)
        if self.request.override is None:
            regenerated_files.refuse_secrets(self.project, order, made)
        return replayed.replace(tip=tip, commits=len(made))

    def _replay_linear(self, commits: list[Commit]) -> Replayed:
        """Picks the commits one by one, folding each fixup into its target if that leaves the final tree the same."""
        plain = fixups.unfolded(commits)
        folds = fixups.autosquash(commits)
        if folds == plain:
            replayed = self._apply_folds(plain)
            self._judge(commits)
            return replayed
        expected = self.repo.tree_of(self.onto)
        for commit in commits:
            expected = self._pick(expected, commit)
        try:
            replayed = self._apply_folds(folds)
            if self.repo.tree_of(replayed.tip) == expected:
                return self._judge_result(replayed)
        except _Conflict:
            pass
        replayed = self._squash_with_allowed_message(
            lambda keep: self._apply_folds(fixups.squash_spans(commits, keep_messages=keep))
        )
        notice = "A fixup could not move up to its target, so the commits between them were squashed too."
        return replayed.replace(notices=(*replayed.notices, notice))

    def _squash_into_one(self, commits: list[Commit], tree: str) -> Replayed:
        """Makes one commit with the given tree in place of all the commits."""
        if tree == self.repo.tree_of(self.onto):
            fold = Fold(commits=tuple(commits), message=commits[0].message)
            self._steps = [Step(fold=fold, parent=self.onto, tree=tree, tip=self.onto)]
            return Replayed(base=self.onto, tip=self.onto, commits=0)
        notice = "Its merges hold changes of their own, so it landed as one commit."

        def make_commit(keep_messages: bool) -> Replayed:
            message = fixups.join_messages(fixups.autosquash(commits), keep_messages=keep_messages)
            fold = Fold(commits=tuple(commits), message=message)
            tip = self._commit(fold, tree, self.onto)
            self._steps = [Step(fold=fold, parent=self.onto, tree=tree, tip=tip)]
            return Replayed(base=self.onto, tip=tip, commits=1, notices=(notice,))

        return self._squash_with_allowed_message(make_commit)

    def _squash_with_allowed_message(self, attempt: Callable[[bool], Replayed]) -> Replayed:
        """Squashes with all the commits' messages if the policy allows that, else with only the first."""
        try:
            return self._judge_result(attempt(True))
        except Refusal:
            return self._judge_result(attempt(False))

    def _judge_result(self, replayed: Replayed) -> Replayed:
        """Judges the replayed commits and returns them, since folding changes messages and sizes."""
        self._judge(history.commits(self.repo, [replayed.tip], [self.onto]))
        return replayed

    def _judge(self, commits: list[Commit]) -> None:
        if self.request.override is not None:
            return
        with squash.offer_for_refused_messages(self.project, self.request, self.admitted.work, self.admitted.configs):
            for config in self.admitted.configs:
                judge_commits(self.project, commits, config, allow_fixups=False)

    def _apply_folds(self, folds: list[Fold]) -> Replayed:
        """Makes one commit for each fold, on top of `onto`."""
        tip, count, unsigned = self.onto, 0, False
        self._resolved, self._steps = [], []
        for fold in folds:
            first = fold.commits[0]
            if fold.commits == (first,) and picks.is_in_place(first, tip, self.subtrees.merges.get(first.id, ())):
                tip, count = first.id, count + 1
                continue
            parent = tip
            tree = self._pick(tip, first, is_onto_tree=tip == self.onto)
            for commit in fold.commits[1:]:
                tree = self._pick(tree, commit)
            if picks.survives(self.repo, first, tip, tree):
                tip, count = self._commit(fold, tree, tip), count + 1
                unsigned |= cherry_pick.is_signed(self.repo, first.id) and not cherry_pick.is_signed(self.repo, tip)
            self._steps.append(Step(fold=fold, parent=parent, tree=tree, tip=tip))
        notices = ("Replayed commits lost their signatures, as user.signingKey is not set.",) if unsigned else ()
        resolved = tuple(dict.fromkeys(self._resolved))
        return Replayed(base=self.onto, tip=tip, commits=count, notices=notices, resolved=resolved)

    def _pick(self, onto: str, commit: Commit, *, is_onto_tree: bool = False) -> str:
        """Applies a commit's change to a tree or a commit, and returns the new tree.

        `is_onto_tree` says that nothing is applied yet.
        """
        forks_here = bool(commit.parents) and commit.parents[0] not in self.admitted.work.unmerged
        return picks.pick(self.repo, onto, commit, self._resolve, forks_from_onto=is_onto_tree and forks_here).tree

    def _resolve(self, merged: cherry_pick.Merge, base: str | None, ours: str, theirs: str) -> Resolved:
        """Has the rules settle every conflict, or raises for those that are real."""
        config = read_target_config(self.project, self.admitted)
        resolved = Resolver(
            self.project,
            config,
            checked_by=self._checked_by,
            regenerates=True,
            after_undo=bool(self.admitted.work.inherited),
        ).resolve(merged, base, ours, theirs)
        if resolved.conflicts:
            raise _Conflict(resolved.conflicts)
        self._resolved += resolved.files
        return resolved

    def _commit(self, fold: Fold, tree: str, parent: str) -> str:
        """Commits `tree` in the name of the fold's first commit, keeping the other parents of any subtree's merge."""
        original, committer = fold.commits[0].id, self.request.committer
        parents, message = [parent], fold.message
        for commit in fold.commits:
            if sides := self.subtrees.merges.get(commit.id):
                parents += sides
                message = moved_subtree_message(commit, message, parent)
        return cherry_pick.recommit(
            self.repo, original, tree=tree, parents=parents, message=message, committer=committer
        )


def _build_conflict_refusal(
    project: Project, admitted: AdmittedRequest, paths: list[str], *, others_first: bool
) -> Refusal:
    """Builds the refusal for a conflict. `others_first` says that other branches were replayed ahead of this one."""
    request, default = admitted.request, project.default_branch
    fields: dict[str, object] = {"branch": request.branch, "files": paths}
    if inherited := admitted.work.inherited:
        without = stacking.word_update(request.label, request.path, "--unstack")
        return Refusal(
            "NEEDS_UNDONE_LANDING",
            f"{request.branch} was not landed: it builds on {counted(len(inherited), 'commit')} that left {default}.",
            remediation=f"Land that work again, or do without it: {without}",
            fields=fields | {"commits": list(inherited)},
        )
    rival = f"{default}, or a branch that landed with it," if others_first else default
    return Refusal(
        "CONFLICT",
        f"{request.branch} was not landed: it and {rival} both changed {some(paths)}.",
        remediation=stacking.word_update(request.label, request.path),
        fields=fields,
    )
