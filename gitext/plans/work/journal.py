"""A plan's journal: the records that people add to it, and what git knows of the work."""

from __future__ import annotations

from gitext.errors import Refusal, UsageError
from gitext.git import diffs, fast_import, history, trees
from gitext.plans import revisions
from gitext.plans.approvals import landed
from gitext.plans.claims import leases
from gitext.plans.work.activity import Activity
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import JournalRecord, LandingRecord, NoteRecord
from gitext.project.records.model import NOTES_PREFIX
from gitext.project.registry import Worktree
from gitext.value import Value

MAX_TEXT = 4000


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


def subject_of(project: Project, plan_id: str) -> str:
    """Returns the blob that a plan's journal is a note on. Unlike the scope's, it outlives every edit of the plan."""
    return fast_import.blob_id(project.repo, plan_id.encode())


def validate_text(text: str) -> str:
    """Tidies the text of a note or a handoff, and refuses one that is empty or too long."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    if not 0 < len(text) <= MAX_TEXT:
        message = f"The text must have between 1 and {MAX_TEXT} characters, and has {len(text)}."
        raise UsageError("TEXT_SIZE", message, remediation="Say in a few sentences what the next reader needs.")
    return text


def add_note(project: Project, plan_id: str, text: str, *, topic: str, step: str | None) -> NoteRecord:
    step = step.strip().rstrip(".") if step else None
    if step and step not in [box.number for box in revisions.load(project, plan_id).document.boxes]:
        raise Refusal("BOX_UNKNOWN", f"{plan_id} has no box {step}.", remediation=f"git repo plan show {plan_id}")
    subject = subject_of(project, plan_id)
    note = NoteRecord.new(project, subject, plan=plan_id, topic=topic, step=step, text=validate_text(text))
    note = store.rank_last(project, note)
    store.append(project, [note])
    leases.renew(project, plan_id)
    return note


def entries(project: Project, plan_id: str) -> list[JournalRecord]:
    return store.read(project, JournalRecord, subject_of(project, plan_id))


def read(project: Project, plan_id: str) -> Journal:
    worktree = Activity(project).worktrees.get(plan_id)
    return Journal(
        id=plan_id,
        entries=tuple(entries(project, plan_id)),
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


def noted_subjects(project: Project, notes: str) -> set[str]:
    """Returns every object that has a note under this notes ref."""
    tip = project.repo.resolve(NOTES_PREFIX + notes)
    return {path.replace("/", "") for path in trees.blobs_in(project.repo, tip)} if tip else set()
