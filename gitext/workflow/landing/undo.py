"""Takes a landing off the default branch, and brings its branch back."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

from gitext import files
from gitext.checks.processes import RunStopped
from gitext.checks.slots import LanderPause
from gitext.errors import GitextError, Refusal
from gitext.gates.guard import kept_refs
from gitext.git import history, refs
from gitext.git.refs import RefUpdate
from gitext.project import registry, state_files, targets
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.value import Value
from gitext.workflow.landing import branch_move, kept_worktrees, later_landings, queue
from gitext.workflow.landing.later_landings import Remainder
from gitext.workflow.worktrees import own_work, trash
from gitext.workflow.worktrees.restore import restore_worktree


class Undo(Value):
    """One undo, which is also written down beforehand so that a killed run can be completed."""

    branch: str
    commit: str
    """The commit that the landing had put at the tip."""
    original_tip: str
    default_tip: str
    path: str | None = None
    replayed: tuple[str, ...] = ()
    """The branches that landed later, and now have new commits."""


def undo_landing(project: Project, name: str | None = None, *, dry_run: bool = False) -> Undo:
    """Undoes the last landing, or the last of the named worktree or branch, unless it has been pushed."""
    project = project.from_home()
    branches = None if name is None else list_meant_branches(project, name)
    if dry_run:
        unfinished = _find_unfinished(project, locate_intent(project))
        if unfinished and (branches is None or unfinished.branch in branches):
            return unfinished
        return _describe(project, *_work_out(project, branches, checks=False))
    # A push that is under way would publish the landing after it had been taken back.
    with queue.push_lock(project, project.default_branch):
        with queue.landing_lock(project):
            branch_move.complete_interrupted(project)
            branch_move.write_postponed_records(project)
            step = _find_unfinished(project, locate_intent(project))
            if step is None and branches is None:
                step = _take_off(project, *_work_out(project, None, checks=False))
        if step and (branches is None or step.branch in branches):
            return _complete(project, step)
        if step:
            _complete(project, step)
        return _complete(project, _check_and_take_off(project, branches))


def list_meant_branches(project: Project, given: str) -> list[str]:
    """Lists the branches that a user may mean by a worktree's name, path or branch, the likeliest first."""
    name = trash.resolve_name(project, given)
    worktree = registry.find(project, name)
    known = [worktree and worktree.checkout.branch, *(entry.branch for entry in trash.list_entries(project, name))]
    guessed = [given, *(prefix + name for prefix in registry.list_prefixes(project))]
    return list(dict.fromkeys(branch for branch in (*known, *guessed) if isinstance(branch, str)))


def _check_and_take_off(project: Project, branches: Sequence[str] | None) -> Undo:
    """Checks what remains without the landing, and then takes that off.

    The landing lock is not held during the checks, so it starts over if a landing overtakes them.
    """
    with LanderPause(project) as pause:
        while True:
            pause.renew()
            with contextlib.suppress(RunStopped):
                landing, remainder = _work_out(project, branches, checks=True)
                with queue.landing_lock(project):
                    branch_move.complete_interrupted(project)
                    if project.default_tip() == remainder.old_tip:
                        return _take_off(project, landing, remainder)


def _work_out(project: Project, branches: Sequence[str] | None, *, checks: bool) -> tuple[LandingRecord, Remainder]:
    """Finds the landing, and what the default branch becomes without it. With no `branches` it is the tip's."""
    # A lander writes its records after it has moved the branch, and both under this lock.
    with queue.landing_lock(project) if checks else contextlib.nullcontext():
        tip = project.default_tip() or ""
        landing = _find_landing(project, tip, branches)
    assert landing.base
    if branches is None:
        return landing, Remainder(old_tip=tip, new_tip=landing.base)
    return landing, later_landings.replay_without(project, landing, tip, checks=checks)


def _describe(project: Project, landing: LandingRecord, remainder: Remainder) -> Undo:
    return Undo(
        branch=landing.branch,
        commit=landing.subject,
        original_tip=landing.original_tip if project.repo.find(landing.original_tip) else landing.subject,
        default_tip=remainder.new_tip,
        replayed=remainder.branches,
    )


def _complete(project: Project, step: Undo) -> Undo:
    """Brings the branch back. This can run the project's setup, for which no landing has to wait."""
    step = step.replace(path=_restore_branch(project, step))
    files.remove(locate_intent(project))
    return step


def locate_intent(project: Project) -> str:
    """Returns the file that describes the undo that is under way."""
    return project.target_state("journal", "undo.json")


def is_undoing(project: Project, branches: Sequence[str]) -> bool:
    """Says whether an undo of one of the branches was killed, and has yet to be completed."""
    step = _find_unfinished(project, locate_intent(project))
    return step is not None and step.branch in branches


def _find_unfinished(project: Project, intent_path: str) -> Undo | None:
    """Finds an undo that was killed after it moved the branch. It is completed, not followed by a second one.

    Other branches may have landed since, and then the withdrawn record shows that the move was made.
    """
    step = state_files.load(intent_path, Undo)
    if step is None or project.default_tip() == step.default_tip:
        return step
    still_landed = any(record.branch == step.branch for record in store.read(project, LandingRecord, step.commit))
    return None if still_landed else step


def _find_landing(project: Project, tip: str, branches: Sequence[str] | None) -> LandingRecord:
    """Finds the last landing of one of the branches, or else the one at the tip, and refuses a pushed one."""
    repo, default, upstream = project.repo, project.default_branch, project.upstream_tip()
    found = None
    if tip and branches is None:
        found = _find_newest(project, [tip], None)
    elif tip and branches:
        # All history is read only if the unpushed commits do not have it.
        found = find_unpushed_landing(project, branches)
        if upstream and not found:
            found = _find_newest(project, history.commit_ids(repo, [tip], [], "--first-parent"), branches)
    if found is None or found.base is None:
        raise Refusal(
            "NOTHING_TO_UNDO",
            f"{default} holds no landing of {branches[0]}."
            if branches
            else f"The last commit on {default} did not come from a landing.",
            remediation="To take a commit back, run git revert in a worktree: "
            + targets.spell_add("revert", project.target),
        )
    first_commit = history.commit_ids(repo, [found.subject], [found.base])[-1]
    if upstream and history.is_ancestor(repo, first_commit, upstream):
        raise Refusal(
            "ALREADY_PUBLISHED",
            f"The landing of {found.branch} has been pushed, so others may have built on it.",
            remediation=later_landings.advise_revert(found),
        )
    return found


def find_unpushed_landing(project: Project, branches: Sequence[str]) -> LandingRecord | None:
    tip, upstream = project.default_tip(), project.upstream_tip()
    unpushed = history.commit_ids(project.repo, [tip], [upstream] if upstream else [], "--first-parent") if tip else []
    return _find_newest(project, unpushed, branches)


def _find_newest(project: Project, commits: list[str], branches: Sequence[str] | None) -> LandingRecord | None:
    """Finds the first of the commits that ends a landing of one of the branches, or of any."""
    landings: dict[str, LandingRecord] = {}
    for record in store.read_many(project, LandingRecord, commits):
        # A branch that was cut from another starts at one of that branch's landings.
        is_landing_here = record.onto == project.target and record.base != record.subject
        if is_landing_here and (branches is None or record.branch in branches):
            landings.setdefault(record.subject, record)
    return next((landings[commit] for commit in commits if commit in landings), None)


@contextlib.contextmanager
def _erase_traces_if_refused(project: Project, step: Undo, intent_path: str) -> Iterator[None]:
    """Removes the note and the ref that a refused undo made. Those of an earlier undo of the same commit stay."""
    note_path, ref = own_work.undone_path(project, step.commit), kept_refs.ref_for(step.commit)
    earlier_note, was_kept = state_files.load(note_path, own_work.UndoneLanding), project.repo.resolve(ref)
    try:
        yield
    except GitextError:
        tip = project.default_tip()
        if tip and history.is_ancestor(project.repo, step.commit, tip) and not branch_move.is_interrupted(project):
            files.remove(intent_path)
            if earlier_note:
                own_work.remember_undone(project, earlier_note)
            else:
                files.remove(note_path)
            if not was_kept and project.repo.resolve(ref):
                refs.swap(project.repo, [RefUpdate(ref=ref, old=step.commit, new=None)], "gitext: undo was refused")
        raise


def _take_off(project: Project, landing: LandingRecord, remainder: Remainder) -> Undo:
    """Moves the default branch to what remains without the landing. The caller holds the landing lock."""
    step = _describe(project, landing, remainder)
    # A plan that was declared done at this commit may have landed long before.
    withdrawn = [
        record
        for record in store.read(project, LandingRecord, step.commit)
        if record.onto == project.target
        and not (record.plan and record.branch == project.default_branch and record.plan != landing.plan)
    ]
    undone = own_work.describe_undone(landing).replace(original_tip=step.original_tip, former_tip=remainder.old_tip)
    move = RefUpdate(ref=project.default_ref, old=remainder.old_tip, new=remainder.new_tip)
    reason = f"gitext: undo the landing of {step.branch}"
    with _erase_traces_if_refused(project, step, locate_intent(project)):
        state_files.save(locate_intent(project), step)
        # The commits get a ref that never expires before they lose the one they have.
        kept_refs.keep(project, step.commit)
        own_work.remember_undone(project, undone)
        branch_move.advance(project, move, reason, add=remainder.add, withdraw=[*withdrawn, *remainder.withdraw])
    return step


def _restore_branch(project: Project, step: Undo) -> str | None:
    """Restores the branch, and its worktree where the name and the place are still free."""
    ref = refs.HEADS + step.branch
    tip, worktree = project.repo.resolve(ref), registry.find_by_branch(project, step.branch)
    if worktree and worktree.label.kept and kept_worktrees.take_back(project, worktree, step.commit, step.original_tip):
        return worktree.path
    if tip and not history.is_ancestor(project.repo, step.original_tip, tip):
        way_back = f"{targets.spell_add('NAME', project.target)} --base {kept_refs.ref_for(step.commit)}"
        project.listener.warn(f"{step.branch} holds other work now. To get this back: {way_back}")
        return None
    if tip is None:
        refs.swap(project.repo, [RefUpdate(ref=ref, old=None, new=step.original_tip)], "gitext: undo a landing")
    name = worktree.name if worktree else trash.find_former_name(project, step.branch)
    try:
        return restore_worktree(project, name).path if name else None
    except Refusal as refusal:
        project.listener.warn(f"{step.branch} is back, but its worktree is not ready. {refusal.message}")
        return None
