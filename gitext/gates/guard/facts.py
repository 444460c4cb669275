"""Asks git what the rule needs to know about a move of the default branch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from gitext.errors import Refusal
from gitext.gates.guard.rules import judge_move, refuse_spelling
from gitext.git import cherry_pick, history, refs, remotes
from gitext.git.refs import RefUpdate
from gitext.project.config.loading import ConfigError
from gitext.project.project import Project


class Move:
    """Answers the questions of `MoveFacts` for one move.

    `alongside` is the rest of the transaction, in which an atomic fetch moves the tracking ref too.
    """

    def __init__(self, project: Project, update: RefUpdate, alongside: Sequence[RefUpdate] = ()) -> None:
        self.project = project
        self.update = update
        self._repo = project.repo
        self._old = update.old or ""
        self._new = update.new or ""
        self._tracking = refs.upstream_of(project.repo, update.branch)
        self._alongside = alongside

    def is_guarded(self) -> bool:
        """Says whether the guard is on, which needs a config on the branch or a local one."""
        try:
            return bool(self._old and self.project.config_for(self._old))
        except ConfigError:
            return True

    def judge(self) -> Refusal | None:
        """Returns the refusal that the move earns under the branch's config, if any."""
        if not self.is_guarded():
            return None
        if self.update.ref != self.project.default_ref:
            return refuse_spelling(self.update, self.project.default_branch)
        try:
            config = self.project.config_for(self._old, self.update.branch)
        except ConfigError as error:
            # With the workflow unknown, only what passes under all of them may pass.
            refusal = judge_move(self.update, "worktree", self)
            if refusal:
                return refusal.with_details(f"{error.message} A branch that repairs it can land.", *error.details)
            return None
        return judge_move(self.update, config.workflow, self) if config else None

    def is_published(self, commit: str) -> bool:
        return any(history.is_ancestor(self._repo, commit, tip) for tip in self.upstream_tips)

    def reaches_upstream_tip(self) -> bool:
        return self._new in self.upstream_tips

    def advances_to_published(self) -> bool:
        return self._new in self._upstream_taken_in and self._advances()

    def drops_published(self) -> bool:
        if not self._tracking or self._advances():
            return False
        bases = (history.merge_base(self._repo, self._old, tip) for tip in self.upstream_tips)
        return any(base and not history.is_ancestor(self._repo, base, self._new) for base in bases)

    def changes_beyond_upstream(self) -> tuple[str, ...] | None:
        news = [
            tip
            for tip in self._upstream_taken_in
            if tip != self._new and not history.is_ancestor(self._repo, tip, self._old)
        ]
        return min((self._changes_beyond(tip) for tip in news), key=len, default=None)

    def drops_unpublished(self) -> bool:
        """Says whether going to the upstream's tip leaves commits behind that have no equivalent in force there."""
        if not self.reaches_upstream_tip() or self._advances():
            return False
        from gitext.git import equivalent_commits

        left = history.commit_ids(self._repo, [self._old], [self._new])
        fork = history.divergence(self._repo, self._new, self._old)
        return not equivalent_commits.already_applied(self._repo, fork, left, self._new).issuperset(left)

    @cached_property
    def _upstream_taken_in(self) -> list[str]:
        """Lists the newest upstream commits that NEW holds.

        They need not be the upstream's tips, as a fetch can move those on while a pull waits for its conflicts.
        """
        return list(filter(None, (history.merge_base(self._repo, self._new, tip) for tip in self.upstream_tips)))

    def _advances(self) -> bool:
        return history.is_ancestor(self._repo, self._old, self._new)

    def _changes_beyond(self, upstream: str) -> tuple[str, ...]:
        """Lists the paths in which NEW differs from OLD merged with this upstream commit."""
        changes = self._paths_differing_from(cherry_pick.merge_commits(self._repo, self._old, upstream))
        # After the upstream was rewritten, a pull by rebase rightly leaves out its former commits.
        fork = remotes.fork_point(self._repo, self._tracking, self._old) if changes and self._tracking else None
        if fork and not history.is_ancestor(self._repo, fork, upstream):
            rebased = cherry_pick.merge_commits(
                self._repo, self._old, cherry_pick.throwaway_commit(self._repo, self._repo.tree_of(upstream), fork)
            )
            return min(changes, self._paths_differing_from(rebased), key=len)
        return changes

    def _paths_differing_from(self, merge: cherry_pick.Merge) -> tuple[str, ...]:
        """Lists the paths in which NEW differs from the merge, other than its conflicts."""
        changed = history.changed_paths(self._repo, merge.tree, self._new)
        # Git moves a file that clashes with a folder aside, to `PATH~SIDE`.
        conflicts = {*merge.conflicts, *(path.rpartition("~")[0] for path in merge.conflicts)}
        return tuple(path for path in changed if path not in conflicts)

    @cached_property
    def upstream_tips(self) -> list[str]:
        """Lists the upstream's tips. A fetch may have seen a newer one than the tracking ref holds."""
        remote = refs.remote_of(self._repo, self.update.branch)
        if not remote or not self._tracking:
            return []
        moving = [update.new for update in self._alongside if update.ref == self._tracking]
        tracked = next(iter(moving), None) or self._repo.resolve(self._tracking)
        if tracked == self._new:
            return [self._new]
        seen = remotes.fetched_tips(self._repo, remote, self._tracking.removeprefix(f"refs/remotes/{remote}/"))
        seen = [tip for tip in seen if self._repo.resolve(f"{tip}^{{commit}}")]
        if not tracked:
            return seen
        return [tracked, *(tip for tip in seen if not history.is_ancestor(self._repo, tip, tracked))]
