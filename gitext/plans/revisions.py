"""Stores and reads plans' revisions. Each is a commit whose tree holds the text and its scope."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitext.errors import Refusal, UsageError
from gitext.git import fast_import, history, refs
from gitext.git.process import GitError
from gitext.markdown import MAX_BYTES, DocumentInvalid
from gitext.plans import parser, text_edits
from gitext.plans.model import Document, Plan
from gitext.project.project import Project
from gitext.project.records.secret_screen import refuse_secrets
from gitext.value import Value

PREFIX = "refs/repo/plans/"
TEXT_FILE = "plan.md"
SCOPE_FILE = "scope.md"


class Revision(Value):
    """One entry in a plan's history."""

    revision: str
    actor: str
    time: str
    summary: str
    scope: str | None
    is_merge: bool


class PlanChange(Value):
    """A new revision. `old` is the one that it was made from, or None for a new plan."""

    old: Plan | None
    document: Document
    summary: str


class RevisionConflict(Refusal):
    def __init__(self, plan_id: str, current: str | None) -> None:
        super().__init__(
            "REVISION_CONFLICT",
            f"{plan_id} has changed since your copy was made, so that was not saved.",
            remediation=f"Make your edit again on the current text: git repo plan show {plan_id}",
            fields={"id": plan_id, "revision": current},
            retryable=True,
        )


class PlanUnreadable(Refusal):
    def __init__(self, plan_id: str, cause: str) -> None:
        super().__init__(
            "PLAN_UNREADABLE",
            f"The plan {plan_id} cannot be read: {cause}",
            remediation=f"git log --patch {PREFIX}{plan_id}",
            fields={"id": plan_id},
        )


def load(project: Project, plan_id: str, revision: str | None = None) -> Plan:
    """Reads the plan's current revision, or an earlier one. `catalog` turns what users type into an id."""
    revision = revision or project.repo.resolve(PREFIX + plan_id)
    blob = project.repo.resolve(f"{revision}:{TEXT_FILE}") if revision else None
    if revision is None or blob is None:
        raise PlanUnreadable(plan_id, "it is not here.")
    outcome = project.cache.remember("plans", blob.encode(), lambda: _parse_blob(project, blob))
    if isinstance(outcome, str):
        raise PlanUnreadable(plan_id, outcome)
    document, scope = outcome
    # The id is in the scope, so this keeps a copy from sharing the original's approvals.
    if document.front.id != plan_id:
        raise PlanUnreadable(plan_id, "its text is another plan's.")
    return Plan(id=plan_id, revision=revision, scope=scope, document=document)


def _parse_blob(project: Project, blob: str) -> tuple[Document, str] | str:
    """Returns a plan's document and scope, or the reason why it cannot be read.

    The scope is worked out from the text, as the one in a fetched tree could be another.
    """

    content = project.repo.read_up_to(blob, MAX_BYTES)
    if content is None:
        return "it is past the limit of 1 MB."
    try:
        document, faults = parser.parse(content)
    except DocumentInvalid as invalid:
        return str(invalid.faults[0])
    return str(faults[0]) if faults else (document, fast_import.blob_id(project.repo, text_edits.scope(document)))


def refuse_new_secrets(project: Project, changes: Sequence[PlanChange]) -> None:
    """Refuses a revision that brings a secret. A plan that came here with one can still be ticked and edited."""
    for change in changes:
        stored = [_text_without_ticks(change.old.document)] if change.old else []
        # An imported plan is one of many, and is named after its file. A typed one may be named after the secret.
        place = f"The plan {change.document.front.id}" if len(changes) > 1 else "The plan"
        refuse_secrets(project, {place: _text_without_ticks(change.document)}, stored)


def _text_without_ticks(document: Document) -> str:
    """Returns the text with every box open.

    A private key that lacks its last line is known by the text after it, which a tick must not change.
    """
    return text_edits.text(document).replace("[x]", "[ ]")


def write(project: Project, changes: Sequence[PlanChange]) -> list[Plan]:
    """Stores all the revisions or none. Raises RevisionConflict if a plan has moved on from its `old`."""
    refuse_new_secrets(project, changes)
    drafts, plans = [], []
    for change in changes:
        document = change.document.with_front(revision=None)
        # Ticks move no line, so the Markdown parser, which is slow to import, would find nothing new.
        if not (change.old and text_edits.differ_only_in_ticks(change.old.document, document)):
            document = text_edits.reread_valid(document)
        text, scope = text_edits.text(document).encode(), text_edits.scope(document)
        parents = (change.old.revision,) if change.old else ()
        drafts.append(
            fast_import.Draft(parents=parents, changes={TEXT_FILE: text, SCOPE_FILE: scope}, message=change.summary)
        )
        plan = Plan(
            id=document.front.id or "", revision="", scope=fast_import.blob_id(project.repo, scope), document=document
        )
        project.cache.put("plans", fast_import.blob_id(project.repo, text).encode(), (document, plan.scope))
        plans.append(plan)
    commits = fast_import.write_commits(project.repo, drafts, project.actor) if drafts else []
    moves = [
        refs.RefUpdate(ref=PREFIX + plan.id, old=change.old.revision if change.old else None, new=commit)
        for plan, change, commit in zip(plans, changes, commits, strict=True)
    ]
    try:
        refs.swap(project.repo, moves, "gitext: save a plan")
    except GitError:
        for move in moves:
            if (current := project.repo.resolve(move.ref)) != move.old:
                raise RevisionConflict(move.ref.removeprefix(PREFIX), current) from None
        raise
    return [plan.replace(revision=commit) for plan, commit in zip(plans, commits, strict=True)]


def update(project: Project, plan_id: str, change: Callable[[Document], Document], summary: str) -> Plan:
    """Applies a change to the current revision, whatever that is by then. One that changes nothing writes nothing."""

    def attempt() -> Plan | None:
        plan = load(project, plan_id)
        changed = change(plan.document)
        if changed == plan.document:
            return plan
        try:
            return write(project, [PlanChange(old=plan, document=changed, summary=summary)])[0]
        except RevisionConflict:
            # A sync moved it.
            return None

    with project.lock("plans"):
        return refs.retry_lost_races(attempt)


def list_revisions(project: Project, plan_id: str) -> list[Revision]:
    """Lists a plan's revisions, newest first, with both sides of every merge."""
    return [
        Revision(
            revision=entry.id,
            actor=entry.committer,
            time=entry.time,
            summary=entry.subject,
            scope=project.repo.resolve(f"{entry.id}:{SCOPE_FILE}"),
            is_merge=entry.is_merge,
        )
        for entry in history.log(project.repo, PREFIX + plan_id)
    ]


def load_by_prefix(project: Project, plan_id: str, given: str | None) -> Plan:
    """Reads the revision whose id starts with `given`, or the current one if none is given."""
    if given is None:
        return load(project, plan_id)
    matches = [entry.revision for entry in list_revisions(project, plan_id) if entry.revision.startswith(given)]
    if len(matches) != 1:
        raise UsageError(
            "REVISION_UNKNOWN", f"{given} is not one revision of {plan_id}.", remediation=f"git repo plan log {plan_id}"
        )
    return load(project, plan_id, matches[0])


def load_by_scope(project: Project, plan_id: str, scope: str) -> Plan | None:
    """Reads the last revision that had this scope."""
    matches = (
        load(project, plan_id, entry.revision) for entry in list_revisions(project, plan_id) if entry.scope == scope
    )
    return next((plan for plan in matches if plan.scope == scope), None)


def stored_text(project: Project, plan: Plan) -> str:
    return (project.repo.read_file(plan.revision, TEXT_FILE) or b"").decode(errors="replace")


def editable_text(project: Project, plan: Plan) -> str:
    """Returns the text with its revision, by which a later save notices that it is stale."""
    return stored_text(project, plan).replace("---\n", f"---\nrevision: {plan.revision[:12]}\n", 1)


def diff_texts(old: str, new: str, old_label: str, new_label: str) -> str:
    import difflib

    return "\n".join(difflib.unified_diff(old.splitlines(), new.splitlines(), old_label, new_label, lineterm=""))
