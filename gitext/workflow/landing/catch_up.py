"""Brings the default branch up to date with its upstream, replaying unpushed landings on top."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Sequence
from functools import partial

from gitext.checks.processes import RunControl, RunStopped
from gitext.checks.results import GateResult
from gitext.checks.slots import LanderPause
from gitext.errors import Refusal
from gitext.gates.verify.rejections import refuse_rejected
from gitext.git import equivalent_commits, history, refs
from gitext.git.cherry_pick import Committer
from gitext.git.refs import RefUpdate
from gitext.project import override
from gitext.project.actors import same_actor
from gitext.project.config.loading import ConfigError
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord, OverrideRecord
from gitext.project.records.model import Record
from gitext.project.records.signatures import Signers, sign_if_possible
from gitext.text import counted, some
from gitext.workflow.conflicts.regenerate import regenerate
from gitext.workflow.landing import branch_move, ci_checks, queue, reports
from gitext.workflow.landing.replay import Replayed, replay
from gitext.workflow.landing.request import AdmittedRequest, LandingRequest
from gitext.workflow.worktrees.own_work import OwnWork

_WATCH_SECONDS = 0.05
_BY_HAND = "Take in the upstream by hand, in the checkout that holds the branch: git pull --rebase"
# A plain rebase drops a commit whose patch the upstream once had, even if that was reverted.
_KEEPING_LOOKALIKES = "In the checkout that holds the branch, run: git rebase --reapply-cherry-picks @{upstream}"


class StepRefused(Exception):
    """One step of a replay does not apply. `has_lookalikes` says that a plain `git rebase` would drop a commit."""

    def __init__(self, step: str, refusal: Refusal, has_lookalikes: bool) -> None:
        self.step = step
        self.refusal = refusal
        self.has_lookalikes = has_lookalikes


def catch_up(project: Project, upstream: str) -> int:
    """Takes `upstream` into the default branch, and returns the number of commits that were replayed.

    On an error the branch is where it was. The landing lock is held only for the move, so a landing can overtake the
    replay. No new one starts meanwhile, which lets the next replay get through.
    """
    with LanderPause(project) as pause:
        while tip := _follow_unless_diverged(project, upstream):
            pause.renew()
            with contextlib.suppress(RunStopped):
                return _replay_unpushed(project, tip, upstream)
    return 0


def _follow_unless_diverged(project: Project, upstream: str) -> str | None:
    """Fast-forwards the default branch. If both sides have commits of their own, it returns the branch's tip."""
    with queue.landing_lock(project):
        branch_move.complete_interrupted(project)
        tip = project.default_tip()
        move = RefUpdate(ref=project.default_ref, old=tip, new=upstream)
        if tip is None:
            refs.swap(project.repo, [move], "gitext: follow upstream")
        elif history.is_ancestor(project.repo, upstream, tip):
            pass
        elif history.is_ancestor(project.repo, tip, upstream):
            branch_move.advance(project, move, "gitext: follow upstream")
        else:
            # The replay takes the records of the unpushed landings along.
            branch_move.write_postponed_records(project)
            return tip
    return None


def _replay_unpushed(project: Project, tip: str, upstream: str) -> int:
    """Replays the unpushed commits onto `upstream`, checks the result, and moves the branch and its records there.

    It raises RunStopped if the branch leaves `tip` meanwhile.
    """
    repo, default = project.repo, project.default_branch
    # What the upstream once had and has dropped was taken away on purpose.
    published = [upstream, *history.former_values(repo, project.upstream_ref or upstream)]
    if not override.active(project):
        # The replay may change their diffs, and a rejection would then be lost.
        commits, config = history.commits(repo, [tip], published), project.gate_config_or_defaults()
        refuse_rejected(project, commits, config, upstream, f"The unpushed commits of {default} were not replayed")
    steps = list_steps(project, tip, published)
    try:
        became = replay_steps(project, steps, published)
    except StepRefused as refused:
        raise _build_refusal(project, refused) from refused.refusal
    for file in (file for replayed in became.values() for file in replayed.resolved):
        project.listener.warn(f"Resolved {file.path} against the remote's {default} ({file.rule}).")
    new = became[steps[-1]].tip if steps else upstream
    count = sum(replayed.commits for replayed in became.values())

    project.listener.progress(f"{default} moved on the remote; checking {counted(count, 'commit')} on top of it")
    result = check_replay(project, new, tip) if count else GateResult(commit=new, results=())
    with queue.landing_lock(project):
        branch_move.complete_interrupted(project)
        if project.default_tip() != tip:
            raise RunStopped
        if not result.passed:
            raise result.error(
                f"the unpushed commits were not put on top of the remote's {default}",
                f"{_BY_HAND}; then land a repair.",
            )
        move = RefUpdate(ref=project.default_ref, old=tip, new=new)
        followers = move_records(project, became, new, result)
        branch_move.advance(project, move, "gitext: replay unpushed landings", add=followers)
    return count


def _build_refusal(project: Project, refused: StepRefused) -> Refusal:
    conflict = refused.refusal
    if conflict.code != "CONFLICT":
        message = conflict.message.replace("was not landed", "was not put on top of the remote's", 1)
        return conflict.replace(message=message, remediation=_BY_HAND)
    paths = conflict.fields["files"]
    assert isinstance(paths, list)
    message = f"The remote's {project.default_branch} and unpushed commits both changed {some(paths)}."
    return conflict.replace(message=message, remediation=_KEEPING_LOOKALIKES if refused.has_lookalikes else _BY_HAND)


def check_replay(project: Project, new: str, tip: str) -> GateResult:
    """Runs the finish-stage checks on the replay of `tip`, and stops them as soon as the default branch has left it."""
    control, has_ended = RunControl(), threading.Event()

    def stop_if_overtaken() -> None:
        while not has_ended.wait(_WATCH_SECONDS):
            if project.default_tip() != tip:
                control.stop()

    watcher = threading.Thread(target=stop_if_overtaken, daemon=True)
    watcher.start()
    try:
        config = project.config_for(new, project.default_branch) or (
            project.gate_config() if project.target else Config()
        )
        return ci_checks.run_gate(project, new, config, control=control)
    finally:
        has_ended.set()
        watcher.join()


def move_records(project: Project, became: dict[str, Replayed], new: str, result: GateResult) -> list[Record]:
    """Copies the landing and override records of the replayed steps to the commits that those became."""
    followers: list[Record] = [
        reports.note_resolutions(project, landing, became[landing.subject], [project.gate_config_or_defaults()])
        .moved_to(became[landing.subject].tip)
        .replace(
            base=became[landing.subject].tip if landing.base == landing.subject else became[landing.subject].base,
            checked_tree=project.repo.tree_of(new),
            checks=reports.list_passed_checks(result),
        )
        for landing in store.read_many(project, LandingRecord, list(became))
        # A plan's dependents look for its landing, even one whose commits the upstream already had.
        if became[landing.subject].commits or landing.plan
    ]
    overrides = store.read_many(project, OverrideRecord, list(became))
    return followers + [_move_override(project, record, became[record.subject]) for record in overrides]


def _move_override(project: Project, record: OverrideRecord, replayed: Replayed) -> OverrideRecord:
    """Copies an override to the replayed commit, and signs it again only if this actor had signed it."""
    # With its old base it would cover the teammates' commits that it was replayed over.
    moved = record.moved_to(replayed.tip).replace(base=record.base and replayed.base)
    signer = record.signature and Signers.at(project, project.default_tip()).signer_of(record)
    is_own = signer and same_actor(signer, project.actor)
    return sign_if_possible(project, moved) if is_own else moved


def list_steps(project: Project, tip: str, hidden: list[str]) -> list[str]:
    """Lists the last commit of each landing up to `tip`, and of the commits between two, oldest first."""
    landings = store.read_many(project, LandingRecord, history.commit_ids(project.repo, [tip], hidden))
    ends = {tip, *(landing.subject for landing in landings), *(landing.base for landing in landings)}
    line = history.commit_ids(project.repo, [tip], hidden, "--first-parent")
    return [commit for commit in reversed(line) if commit in ends]


def replay_steps(
    project: Project, steps: list[str], published: list[str], taken_off: Sequence[str] = ()
) -> dict[str, Replayed]:
    """Replays each step onto `published[0]`, and maps it to what it became, or raises StepRefused.

    What `published` reaches is left out. No merge may bring back the commits `taken_off`.
    """
    repo, upstream = project.repo, published[0]
    if not steps:
        return {}
    unmerged = frozenset(history.commit_ids(repo, steps[-1:], [upstream]))
    fork = history.divergence(repo, upstream, steps[-1])
    already_there = equivalent_commits.already_applied(repo, fork, unmerged, upstream)
    became: dict[str, Replayed] = {}
    onto, checked_by = upstream, _find_sure_checks(project, upstream, steps[-1])
    for previous, step in zip([upstream, *steps], steps, strict=False):
        commits = [
            commit for commit in history.commits(repo, [step], [previous, *published]) if commit.id not in already_there
        ]
        request = LandingRequest(
            branch=project.default_branch,
            tip=step,
            path=None,
            label=None,
            actor=project.actor,
            via=project.agent,
            committer=Committer.configured(repo),
        )
        work = OwnWork(commits=tuple(commits), unmerged=unmerged, inherited=tuple(taken_off))
        admitted = AdmittedRequest(request=request, default_tip=upstream, work=work)
        try:
            became[step] = replay(
                project, admitted, onto, regenerate=partial(regenerate, project), checked_by=checked_by
            )
        except Refusal as refusal:
            raise StepRefused(step, refusal, not already_there.issuperset(fork.equal_in_second)) from refusal
        onto = became[step].tip
    return became


def _find_sure_checks(project: Project, upstream: str, tip: str) -> list[Config]:
    """Returns a config with the checks that will run on the replay, whichever side's config it ends up with."""
    try:
        theirs, ours = (project.config_for(commit, project.default_branch) or Config() for commit in (upstream, tip))
    except ConfigError:
        return []
    return [
        theirs.replace(checks={name: check for name, check in theirs.checks.items() if ours.checks.get(name) == check})
    ]
