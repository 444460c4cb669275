"""A plan's journal: the records that people add to it, and what git knows of the work."""

from __future__ import annotations

from collections.abc import Iterable

from gitext.git import diffs, history, trees
from gitext.plans import revisions
from gitext.plans.approvals import landed
from gitext.plans.work import journal_entries
from gitext.plans.work.activity import Activity
from gitext.plans.work.board import Board
from gitext.project.project import Project
from gitext.project.records import notes, ranking, store
from gitext.project.records.kinds import HandoffRecord, JournalRecord, LandingRecord, PickupRecord
from gitext.project.records.model import NOTES_PREFIX
from gitext.project.registry import Worktree
from gitext.value import Value


class PlanProgress(Value):
    """The commits made for a plan, oldest first, and the files that they change."""

    branch: str | None = None
    tip: str | None = None
    commits: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    uncommitted: tuple[str, ...] = ()
    landed: bool = False


class Journal(Value):
    id: str
    entries: tuple[JournalRecord, ...]
    revisions: tuple[revisions.Revision, ...]
    work: PlanProgress


def read(project: Project, plan_id: str) -> Journal:
    worktree = Activity(project).worktrees.get(plan_id)
    return Journal(
        id=plan_id,
        entries=tuple(journal_entries.read(project, plan_id)),
        revisions=tuple(reversed(revisions.list_revisions(project, plan_id))),
        work=progress_in(project, worktree) if worktree else _landed_progress(project, plan_id),
    )


def progress_in(project: Project, worktree: Worktree) -> PlanProgress:
    """Returns the worktree's commits that have not landed, and its uncommitted files."""
    repo, checkout = project.repo, worktree.checkout
    tip = repo.resolve(checkout.head)
    published = [commit for commit in (project.default_tip(), project.upstream_tip()) if commit]
    uncommitted = diffs.uncommitted(checkout.open(repo), each_file=True) if checkout.exists else []
    done = _progress_between(project, tip, published) if tip else PlanProgress()
    return done.replace(branch=checkout.branch, uncommitted=tuple(uncommitted))


def _progress_between(project: Project, tip: str, before: list[str]) -> PlanProgress:
    commits = history.commit_ids(project.repo, [tip], before, "--reverse")
    files = sorted({change.path for change in diffs.in_commits(project.repo, commits)})
    return PlanProgress(tip=tip if commits else None, commits=tuple(commits), files=tuple(files))


def _landed_progress(project: Project, plan_id: str) -> PlanProgress:
    """Returns the commits of the plan's last landing or proposal."""
    records = store.read_many(project, LandingRecord, landed.subjects_for(project, plan_id))
    for landing in reversed(records):
        if landing.plan == plan_id and landing.base and project.repo.find(landing.subject):
            done = _progress_between(project, landing.subject, [landing.base])
            return done.replace(branch=landing.branch, landed=not landing.proposed)
    return PlanProgress()


def _list_journal_subjects(project: Project) -> set[str]:
    """Returns the subject of every plan's journal."""
    tip = project.repo.resolve(NOTES_PREFIX + JournalRecord.NOTES)
    return set(notes.by_subject(project.repo, trees.blobs_in(project.repo, tip))) if tip else set()


def find_latest_handoff(entries: Iterable[JournalRecord]) -> HandoffRecord | None:
    return next(iter(_standing_handoffs(entries)), None)


def _standing_handoffs(entries: Iterable[JournalRecord]) -> list[HandoffRecord]:
    return ranking.pick_standing(entry for entry in entries if isinstance(entry, HandoffRecord))


def find_waiting_handoffs(project: Project, board: Board) -> dict[str, HandoffRecord]:
    """Returns by plan the handoffs that nobody has picked up, oldest first."""
    records = store.read_many(project, JournalRecord, _list_journal_subjects(project))
    taken = {record.handoff for record in records if isinstance(record, PickupRecord)}
    last = {record.plan: record for record in _standing_handoffs(records)}
    # A pickup's claim reaches the remote before its record does.
    taken |= {
        handoff.id
        for handoff in last.values()
        if handoff.plan in board.claims and board.claims[handoff.plan].nonce != handoff.claim
    }
    return {plan_id: handoff for plan_id, handoff in last.items() if handoff.id not in taken and plan_id in board.open}
