"""Runs `worktree update` for one worktree: begins an update, goes on with one that has stopped, or aborts it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Literal

from gitext.errors import GitextError, Refusal
from gitext.gates.guard import kept_refs
from gitext.git import cherry_pick, diffs, history, rebase, refs, trees, worktrees
from gitext.git.cherry_pick import Committer
from gitext.git.refs import RefUpdate
from gitext.git.worktrees import Checkout
from gitext.project import registry, targets
from gitext.project.config.loading import ConfigError
from gitext.project.config.model import Config, LandingConfig
from gitext.project.project import Project
from gitext.project.records.kinds import LandingRecord, ResolvedFile
from gitext.text import counted, shell_word, some
from gitext.value import Value
from gitext.workflow.conflicts.generated import Order, list_generated
from gitext.workflow.conflicts.regenerate import regenerate
from gitext.workflow.landing import branch_move, obstacles, preflight, queue, salvage, stacking
from gitext.workflow.landing.request import LandingRequest
from gitext.workflow.updating import planning, steps, stops
from gitext.workflow.updating import progress as journal
from gitext.workflow.updating.other_side import build_conflict
from gitext.workflow.updating.progress import Progress, Stop
from gitext.workflow.worktrees import stacks
from gitext.workflow.worktrees.merged_pull_requests import note_merges


class UpdateOptions(Value):
    abort: bool = False
    unstack: bool = False
    dry_run: bool = False
    leaves_conflicts: bool = True
    """Whether a real conflict is put in the worktree, or only reported."""


class Updated(Value):
    """The result of an update, as its caller sees it."""

    name: str | None
    branch: str
    state: Literal["updated", "current", "aborted"]
    onto: str
    """The target, or the branch that it is stacked on."""
    old_tip: str
    tip: str
    commits: int = 0
    resolved: tuple[ResolvedFile, ...] = ()
    left_out: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


def update_checkout(
    project: Project, checkout: Checkout, options: UpdateOptions, foreseen: Mapping[str, str] | None = None
) -> Updated:
    """Updates the checkout's branch. `foreseen` are the tips that a dry run would have given to other branches."""
    if not checkout.exists:
        raise Refusal("WORKTREE_UNKNOWN", f"The folder {checkout.path} is gone.", remediation="git repo worktree prune")
    view = targets.view_for_checkout(project.from_home(), checkout)
    if options.dry_run:
        return _Update(view, checkout, options, foreseen or {}).run()
    with project.lock(f"update/{os.path.basename(checkout.git_dir)}").for_long():
        rebase.wait_for_orphans(checkout.open(project.repo))
        complete_interrupted_move(view)
        return _Update(view, checkout, options, {}).run()


def complete_interrupted_move(project: Project) -> None:
    if branch_move.is_interrupted(project):
        branch_move.recover(project)


class _Update:
    def __init__(
        self, project: Project, checkout: Checkout, options: UpdateOptions, foreseen: Mapping[str, str]
    ) -> None:
        self._project = project
        self._repo = project.repo
        self._there = checkout.open(project.repo)
        self._checkout = worktrees.current(self._there) or checkout
        self._options = options
        self._foreseen = foreseen
        self._label = None if checkout.is_main else registry.label_of(checkout.git_dir)
        try:
            self._config = project.gate_config()
        except ConfigError:
            self._config = Config(landing=LandingConfig(resolve=False))
        self._stepper = steps.Stepper(project, self._config, Committer.configured(self._there), dry_run=options.dry_run)

    def run(self) -> Updated:
        progress = journal.load(self._checkout)
        if progress and progress.stop and not (progress.stop.is_shown or self._options.dry_run):
            stops.take_back_false_start(self._there, progress)
        is_stopped = progress is not None and stops.is_rebasing_for(self._there, self._checkout, progress)
        if progress and not is_stopped and not self._can_resume(progress):
            self._close_ended(progress)
            progress = None
        if self._options.abort:
            return self._abort(progress, is_stopped)
        if progress and is_stopped:
            progress = self._take_in_mends(progress)
        return self._carry_out(progress or self._begin())

    def _can_resume(self, progress: Progress) -> bool:
        """Says whether the update was cut short between two stops, with mended conflicts that only it knows of."""
        is_unmoved = self._checkout.branch == progress.branch and self._there.resolve("HEAD") == progress.old
        is_between_stops = progress.is_mended and not (progress.stop and progress.stop.is_shown)
        is_whole = all(self._repo.find_each([progress.head, *progress.steps]))
        return is_unmoved and is_between_stops and is_whole and not worktrees.operation_in_progress(self._there)

    def _close_ended(self, progress: Progress) -> None:
        """Forgets an update that was ended or aborted with plain git, or killed at its very end."""
        if self._options.dry_run:
            return
        tip = self._repo.resolve(refs.HEADS + progress.branch)
        if tip and tip != progress.old and self._repo.find(progress.onto):
            if history.is_ancestor(self._repo, progress.onto, tip):
                journal.relabel(self._checkout, progress)
            elif progress.is_mended and self._repo.find(progress.head):
                self._keep_mends(progress.head)
        journal.forget(self._checkout)

    def _begin(self) -> Progress:
        request = self._build_request()
        if any(ticket.is_waiting for ticket, _ in queue.find_tickets(self._project, request.branch)):
            again = self._word_command(*(["--unstack"] if self._options.unstack else []))
            raise Refusal(
                "BRANCH_QUEUED",
                f"{request.branch} was not updated: it is waiting to land, which brings it up to date too.",
                remediation=f"git repo queue cancel {shell_word(request.name)} && {again}",
                fields={"branch": request.branch},
            )
        is_proposed = self._config.workflow == "pull-request"
        merges = self._ask_forge(request) if is_proposed else ()
        tip = (self._project.upstream_tip() if is_proposed else None) or self._project.default_or_upstream_tip()
        if tip is None:
            raise preflight.build_no_default_branch_error(self._project)
        return planning.plan_update(
            self._project, request, tip, unstack=self._options.unstack, merges=merges, foreseen=self._foreseen
        )

    def _build_request(self) -> LandingRequest:
        preflight.refuse_operation(self._there, "nothing was updated")
        branch, path = self._checkout.branch, self._checkout.path
        if branch is None or branch in (self._project.default_branch, self._project.onto(None).default_branch):
            raise Refusal(
                "NO_BRANCH_OF_ITS_OWN",
                f"{path} is not on a branch of its own, so there is nothing to update.",
                remediation="git repo worktree update --all"
                if self._checkout.is_main
                else f"git -C {shell_word(path)} switch -c NAME",
            )
        return preflight.build_request(self._project, self._checkout).replace(
            committer=Committer.configured(self._there)
        )

    def _ask_forge(self, request: LandingRequest) -> tuple[LandingRecord, ...]:
        """Fetches the target, and learns whether the forge has merged the branch or its parent."""
        branches = filter(None, [request.branch, self._label.parent if self._label else None])
        tips = {branch: tip for branch in branches if (tip := self._repo.resolve(refs.HEADS + branch))}
        try:
            return note_merges(self._project, tips, dry_run=self._options.dry_run)
        except GitextError as error:
            self._project.listener.warn(f"{error.message} The update goes by what was last fetched.")
            return ()

    def _carry_out(self, start: Progress) -> Updated:
        progress = self._stepper.take_steps(start.replace(stop=None))
        if progress.stop is None:
            return self._move_branch(progress)
        if self._options.dry_run or not self._options.leaves_conflicts:
            raise self._build_conflict(progress, progress.stop.conflicts, is_shown=False)
        self._refuse_edits(progress, rebase.list_edited(self._there))
        self._refuse_obstacles(progress, progress.old, progress.head)
        self._refuse_obstacles(progress, progress.old, progress.stop.tree)
        salvage.keep_filtered(self._project, self._there, progress.head)
        self._prepare_move(progress)
        journal.save(self._checkout, progress)
        stops.show(self._there, progress, progress.stop)
        journal.save(self._checkout, progress.replace(stop=progress.stop.replace(is_shown=True)))
        if not worktrees.operation_in_progress(self._there):
            # Git has merged more than it did in memory, where it goes by the main checkout's attributes.
            return self._conclude(progress.replace(head=self._there.resolve("HEAD") or progress.head))
        raise self._build_conflict(progress, progress.stop.conflicts, is_shown=True)

    def _take_in_mends(self, progress: Progress) -> Progress:
        """Commits the mended files as the step that had stopped, and leaves the rebase."""
        if progress.stop and progress.stop.is_shown:
            progress, stop = stops.follow_git(self._there, progress, progress.stop)
            if unmended := stops.list_unmended(self._there, progress, stop):
                raise self._build_conflict(progress, unmended, is_shown=True)
            if self._options.dry_run:
                return self._stepper.commit_step(progress, rebase.snapshot_edits(self._there))
            progress = self._commit_mends(progress, stop)
        if not self._options.dry_run:
            stops.leave(self._project, self._there, progress)
        return progress

    def _commit_mends(self, progress: Progress, stop: Stop) -> Progress:
        tree = self._regenerate_mended(progress, stop, rebase.stage_edits(self._there))
        mended = self._stepper.commit_step(progress, tree)
        # HEAD's reflog keeps the commit from gc, and `history.made_on` knows these words.
        move = RefUpdate(ref="HEAD", old=progress.head, new=mended.head)
        refs.swap(self._there, [move], "gitext update (continue): take in the mended files")
        mended = mended.replace(is_mended=True, resolved=(*mended.resolved, *stop.settled))
        journal.save(self._checkout, mended)
        return mended

    def _regenerate_mended(self, progress: Progress, stop: Stop, tree: str) -> str:
        """Regenerates the files that waited for their sources to be mended, unless they have been edited too."""
        paths = [
            path
            for path in list_generated(stop.settled)
            if self._repo.resolve(f"{tree}:{path}") == self._repo.resolve(f"{stop.tree}:{path}")
        ]
        if not paths:
            return tree
        draft = cherry_pick.throwaway_commit(self._repo, tree, progress.head)
        order = Order(branch=progress.branch, commit=draft, paths=tuple(paths), config=self._config)
        try:
            changes = regenerate(self._project, order)
        except Refusal as refusal:
            raise refusal.replace(
                message=f"{progress.branch} is still being updated: {some(paths)} could not be regenerated.",
                remediation=f"Mend its sources or write it yourself, then run: {self._word_command()}",
            ) from refusal
        if lost := self._stepper.list_lost_edits(progress, len(progress.steps) - 1, order, changes):
            self._project.listener.warn(f"{some(lost)} was regenerated without the branch's upgrade. Repeat that.")
        tree = trees.apply_changes(self._repo, tree, changes) if changes else tree
        rebase.take_files(self._there, tree, [change.path for change in changes])
        return tree

    def _move_branch(self, progress: Progress) -> Updated:
        if progress.head != progress.old:
            self._refuse_obstacles(progress, progress.old, progress.head)
        if self._options.dry_run:
            return self._describe(progress)
        if progress.head != progress.old:
            self._prepare_move(progress)
            count = 1 if progress.is_merge else self._count_commits(progress)
            reason = history.describe_rewrite(count, f"onto {progress.onto_name}")
            move = RefUpdate(ref=refs.HEADS + progress.branch, old=progress.old, new=progress.head)
            with queue.landing_lock(self._project):
                branch_move.complete_interrupted(self._project)
                branch_move.advance(self._project, move, reason)
        return self._conclude(progress)

    def _conclude(self, progress: Progress) -> Updated:
        journal.relabel(self._checkout, progress)
        journal.forget(self._checkout)
        return self._describe(progress)

    def _prepare_move(self, progress: Progress) -> None:
        """Writes what must hold from the moment that the branch moves, which plain git may be the one to do."""
        if progress.keeps_old:
            kept_refs.keep(self._project, progress.old)
        stacks.note_fork(self._checkout, progress.onto)

    def _abort(self, progress: Progress | None, is_stopped: bool) -> Updated:
        if progress is None:
            raise Refusal(
                "NO_UPDATE_IN_PROGRESS",
                f"No update is under way in {self._checkout.path}.",
                remediation=f"git -C {shell_word(self._checkout.path)} status",
            )
        if not self._options.dry_run:
            head = self._there.resolve("HEAD") if is_stopped else progress.head
            if head and head != progress.old and (progress.is_mended or head != progress.head):
                self._keep_mends(head)
            if is_stopped:
                stops.leave(self._project, self._there, progress)
            journal.forget(self._checkout)
        nothing = progress.replace(head=progress.old, resolved=(), left_out=(), keeps_old=False)
        return self._describe(nothing).replace(state="aborted")

    def _keep_mends(self, commit: str) -> None:
        self._project.listener.warn(f"What had been mended so far is kept as {kept_refs.keep(self._project, commit)}")

    def _refuse_obstacles(self, progress: Progress, old: str, new: str) -> None:
        self._refuse_edits(progress, obstacles.find_in_the_way(self._there, diffs.between(self._repo, old, new)))

    def _refuse_edits(self, progress: Progress, paths: Sequence[str]) -> None:
        if paths:
            git_there = f"git -C {shell_word(self._checkout.path)}"
            raise Refusal(
                "WORKTREE_DIRTY",
                f"{progress.branch} was not updated: it has uncommitted changes in {some(paths)}.",
                details=["Commit them or move them aside, then update again."],
                remediation=f"{git_there} add --all && {git_there} commit -m MESSAGE",
                fields={"branch": progress.branch, "files": list(paths)},
            )

    def _count_commits(self, progress: Progress) -> int:
        return len(history.commit_ids(self._repo, [progress.head], [progress.onto]))

    def _describe(self, progress: Progress) -> Updated:
        notices = []
        if progress.left_out:
            notices.append(f"Left out {counted(len(progress.left_out), 'commit')} that it had from another branch.")
        if progress.keeps_old:
            notices.append(f"{progress.branch} as it was is kept as {kept_refs.ref_for(progress.old)}")
        if progress.parent and not history.is_ancestor(self._repo, progress.default_tip, progress.onto):
            notices.append(f"{progress.parent} is itself behind {self._project.default_branch}.")
        return Updated(
            name=self._label.name if self._label else None,
            branch=progress.branch,
            state="current" if progress.head == progress.old else "updated",
            onto=progress.onto_name,
            old_tip=progress.old,
            tip=progress.head,
            commits=self._count_commits(progress),
            resolved=tuple(dict.fromkeys(progress.resolved)),
            left_out=progress.left_out,
            notices=tuple(notices),
        )

    def _word_command(self, *options: str) -> str:
        return stacking.word_update(self._label, self._checkout.path, *options)

    def _build_conflict(self, progress: Progress, paths: Sequence[str], *, is_shown: bool) -> Refusal:
        again = self._word_command(*(["--unstack"] if self._options.unstack and not is_shown else []))
        return build_conflict(self._project, progress, paths, self._checkout.path, again, is_shown=is_shown)
