"""Takes an update's steps in memory, with the merges and the rules of a landing. No ref and no file changes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from gitext.errors import Refusal
from gitext.gates.messages import fixups
from gitext.gates.messages.fixups import Fold
from gitext.git import cherry_pick, history
from gitext.git.cherry_pick import Committer
from gitext.git.diffs import Change
from gitext.git.history import Commit
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import some
from gitext.workflow.conflicts.generated import Order, list_generated
from gitext.workflow.conflicts.regenerate import regenerate
from gitext.workflow.conflicts.resolver import Resolved, Resolver
from gitext.workflow.landing import picks, regenerated_files
from gitext.workflow.landing.regenerated_files import Step
from gitext.workflow.updating.progress import Progress, Stop


class Stepper:
    def __init__(self, project: Project, config: Config, committer: Committer, *, dry_run: bool) -> None:
        """`config` is the target's. A dry run runs none of its commands."""
        self._project = project
        self._repo = project.repo
        self._config = config
        self._committer = committer
        self._dry_run = dry_run
        self._originals: dict[str, str] = {}

    def take_steps(self, start: Progress) -> Progress:
        """Goes on to the end, or to the first real conflict. A file that cannot be regenerated is one too."""
        progress = self._pick_until_stopped(start, regenerates=True)
        paths = list_generated(progress.resolved[len(start.resolved) :])
        if not paths or self._dry_run:
            return progress
        order = Order(branch=progress.branch, commit=progress.head, paths=tuple(paths), config=self._config)
        try:
            changes = regenerate(self._project, order)
        except Refusal as refusal:
            self._project.listener.warn("\n".join([f"{some(paths)} could not be regenerated.", *refusal.details]))
            return self._pick_until_stopped(start, regenerates=False)
        if self.list_lost_edits(start, len(progress.steps), order, changes):
            return self._pick_until_stopped(start, regenerates=False)
        return progress.replace(head=self._amend(start, progress.head, paths, changes)) if changes else progress

    def list_lost_edits(self, start: Progress, left: int, order: Order, changes: Sequence[Change]) -> list[str]:
        """Lists the lock files that came out without the edits of the steps, all but the `left` last ones."""
        if start.is_merge:
            fork, last = history.merge_base(self._repo, start.onto, start.old), start.old
        else:
            fork, last = self._repo.resolve(f"{start.steps[0]}^"), start.steps[-left - 1]
        return regenerated_files.list_lost_edits(self._repo, order, changes, fork or start.onto, last)

    def commit_step(self, progress: Progress, tree: str, *, keep_if_empty: bool = False) -> Progress:
        """Ends the next step with this tree. As in a rebase, a commit that became empty goes."""
        step, head = progress.steps[0], progress.head
        if progress.is_merge and not history.is_ancestor(self._repo, step, head):
            head = self._commit(head, tree, [head, step], f"{word_merge(progress)}\n")
        elif keep_if_empty or tree != self._repo.tree_of(head):
            (commit,) = self._read([head if progress.is_merge else step])
            head = self._commit(commit.id, tree, commit.parents if progress.is_merge else [head], commit.message)
        return progress.replace(head=head, steps=progress.steps[1:], stop=None)

    def _pick_until_stopped(self, progress: Progress, *, regenerates: bool) -> Progress:
        resolver = Resolver(self._project, self._config, regenerates=regenerates)
        for commit in self._read(progress.steps):
            if not progress.is_merge and picks.is_in_place(commit, progress.head):
                self._originals[commit.id] = commit.id
                progress = progress.replace(head=commit.id, steps=progress.steps[1:])
                continue
            merged = self._merge(progress, commit, resolver)
            if merged.conflicts:
                return progress.replace(stop=Stop(tree=merged.tree, conflicts=merged.conflicts, settled=merged.files))
            # A file that is regenerated later needs its commit, even if nothing else is left of that.
            keep = picks.survives(self._repo, commit, progress.head, merged.tree) or bool(list_generated(merged.files))
            progress = self.commit_step(progress, merged.tree, keep_if_empty=keep)
            self._originals.setdefault(progress.head, commit.id)
            progress = progress.replace(resolved=(*progress.resolved, *merged.files))
        return progress

    def _merge(self, progress: Progress, commit: Commit, resolver: Resolver) -> Resolved:
        """Merges one step, and has the rules settle what they can. The result may have no conflict."""
        if not progress.is_merge:
            return picks.pick(self._repo, progress.head, commit, resolver.resolve)
        landed, arriving = commit.id, progress.head
        merged = cherry_pick.merge_commits(self._repo, landed, arriving)
        base = history.merge_base(self._repo, landed, arriving) if merged.conflicts else None
        return resolver.resolve(merged, base, landed, arriving)

    def _amend(self, start: Progress, head: str, paths: Collection[str], changes: Sequence[Change]) -> str:
        """Puts the changes into the copy of the last commit that touched those files, or else the very last one."""
        copies = history.commits(self._repo, [head], [start.head, start.onto])
        touching = (
            place
            for place, copy in reversed(list(enumerate(copies)))
            if regenerated_files.touches(self._repo, [self._originals[copy.id]], paths)
        )
        copies = copies[next(touching, -1) :]
        steps = [
            Step(fold=fold, parent=copy.parents[0], tree=copy.tree, tip=copy.id)
            for copy, fold in zip(copies, fixups.unfolded(copies), strict=True)
        ]
        return regenerated_files.amend(self._repo, steps, changes, self._commit_fold)[-1].tip

    def _commit_fold(self, fold: Fold, tree: str, parent: str) -> str:
        """Commits `tree` in the name of the fold's one commit, keeping a merge's other parents."""
        (commit,) = fold.commits
        return self._commit(commit.id, tree, [parent, *commit.parents[1:]], fold.message)

    def _read(self, commits: Sequence[str]) -> list[Commit]:
        found = history.commits(self._repo, commits, (), "--no-walk") if commits else []
        by_id = {commit.id: commit for commit in found}
        return [by_id[commit] for commit in commits]

    def _commit(self, original: str, tree: str, parents: Sequence[str], message: str) -> str:
        return cherry_pick.recommit(
            self._repo, original, tree=tree, parents=parents, message=message, committer=self._committer
        )


def word_merge(progress: Progress) -> str:
    return f"Merge branch '{progress.onto_name}' into {progress.branch}"
