"""Decides on a ref transaction while git holds its locks, and follows up once git has let go of them."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from gitext import files
from gitext.gates.guard import journal, unseen_moves
from gitext.gates.guard.facts import Move
from gitext.gates.guard.rules import GATE
from gitext.git import refs
from gitext.git.command_line import Invocation, calling_command, rewriting_tool
from gitext.git.refs import RefUpdate
from gitext.project import override, state_files
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value

_PACKED_REFS_PATIENCE = 20


class FollowUp(Value):
    """Work that must wait for the transaction's end, as reftable lets no hook write a ref before that."""

    update: RefUpdate
    refused: Invocation | None = None


def decide(project: Project, updates: Sequence[RefUpdate]) -> None:
    """Raises a Refusal if the transaction moves the default branch in a way that its workflow forbids."""
    given = next((update for update in updates if refs.is_same(project.repo, update.ref, project.default_ref)), None)
    if given is None:
        return
    # Git gives zeros for the old value unless the command stated one.
    update = given.replace(old=project.default_tip())
    # Under another spelling, a new loose ref would hide the packed branch, even at the same commit.
    hides = given.ref != project.default_ref and not os.path.exists(os.path.join(project.repo.common_dir, given.ref))
    if (update.old == update.new and not hides) or _is_packing(project, given):
        return
    files.remove(_follow_up_path(project))
    if update != journal.read_move(project):
        _judge(project, update, updates)
    unseen_moves.log_allowed(project, update.replace(ref=project.default_ref))


def follow_up(project: Project, updates: Sequence[RefUpdate], *, committed: bool) -> None:
    """Rolls back a refused command, or keeps the commits that an allowed move left behind."""
    pending = state_files.load(_follow_up_path(project), FollowUp)
    if pending is None or not any(
        (given.ref, given.new) == (pending.update.ref, pending.update.new) for given in updates
    ):
        return
    files.remove(_follow_up_path(project))
    if pending.refused and not committed:
        from gitext.gates.guard import rollback

        rollback.restore(project, pending.update, pending.refused)
    elif committed and pending.update.old and not pending.refused:
        from gitext.gates.guard import kept_refs

        ref = kept_refs.keep(project, pending.update.old)
        project.listener.warn(
            f"{pending.update.branch} had commits that its upstream lacks. "
            f"To get them back: git repo worktree add NAME --base {ref}"
        )


def _judge(project: Project, update: RefUpdate, updates: Sequence[RefUpdate]) -> None:
    # A branch that becomes a symbolic ref ceases to be a branch of its own.
    judged = update.replace(new=None) if (update.new or "").startswith("ref:") else update
    move = Move(project, judged, updates)
    refusal = move.judge()
    if refusal and (tracking := _predict_tracking_move(project, judged)):
        move = Move(project, judged, [tracking])
        refusal = move.judge()
    if refusal is None:
        if move.is_guarded() and move.drops_unpublished():
            state_files.save(_follow_up_path(project), FollowUp(update=update))
    elif not (override.lift(project, GATE, judged.new or judged.old or "") or _is_deliberate_rewrite(project, judged)):
        from gitext.gates.guard import rollback

        caller = calling_command()
        if rollback.may_have_changed_something(caller):
            state_files.save(_follow_up_path(project), FollowUp(update=update, refused=caller))
        raise rollback.advise(project, refusal, update, caller)


def _predict_tracking_move(project: Project, update: RefUpdate) -> RefUpdate | None:
    """Predicts the move of the tracking ref, in a fetch of the upstream's branch that writes no FETCH_HEAD."""
    caller, tracking = calling_command(), refs.upstream_of(project.repo, update.branch)
    if caller.command != "fetch" or not tracking or caller.operands[:1] != [project.remote]:
        return None
    there = tracking.removeprefix(f"refs/remotes/{project.remote}/")
    for refspec in caller.operands[1:]:
        names = [name.removeprefix(refs.HEADS) for name in refspec.removeprefix("+").split(":")]
        if names == [there, update.branch]:
            return RefUpdate(ref=tracking, old=None, new=update.new)
    return None


def _is_deliberate_rewrite(project: Project, update: RefUpdate) -> bool:
    """Says whether a person is running a tool that rewrites history, and warns them if so.

    Most such tools move one ref after another, so a refusal would leave the history half rewritten.
    """
    tool = None if project.agent or update.new is None else rewriting_tool()
    if tool:
        project.listener.warn(
            f"git {tool} rewrote {update.branch}, and no check has run on the result. To replace published history: "
            f"git repo override --reason WHY -- git push --force REMOTE {shell_word(update.branch)}"
        )
    return tool is not None


def _is_packing(project: Project, given: RefUpdate) -> bool:
    """Says whether a deletion only drops a loose ref that git has packed. A real one holds packed-refs.lock."""
    common_dir = project.repo.common_dir
    if given.new or files.read_line(os.path.join(common_dir, given.ref)) != given.old:
        return False
    packed = files.read_bytes(os.path.join(common_dir, "packed-refs")) or b""
    if os.fsencode(f"{given.old} {given.ref}\n") not in packed:
        return False
    # The lock may be another process's, deleting some other branch just now. Then it soon goes.
    for _ in range(_PACKED_REFS_PATIENCE):
        if not os.path.exists(os.path.join(common_dir, "packed-refs.lock")):
            return True
        time.sleep(0.02)
    return False


def _follow_up_path(project: Project) -> str:
    return project.state("guard", "follow-up")
