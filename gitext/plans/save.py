"""Saves a plan: fills in what can be derived, and refuses with every fault that is left."""

from __future__ import annotations

import os
import re
import unicodedata

from gitext.errors import Refusal
from gitext.markdown import DocumentInvalid, Fault
from gitext.plans import free_form, parser, revisions, rules, shapes, text_edits
from gitext.plans.backlogs import Backlogs, cycle_refusal
from gitext.plans.catalog import Catalog
from gitext.plans.lessons import matches
from gitext.plans.model import MAX_SERIAL, MISTAKES, PLAN, Document, Front, Plan
from gitext.plans.shared_files import SharedFiles
from gitext.project import siblings
from gitext.project.project import Project
from gitext.project.siblings import SiblingMissing
from gitext.text import utc_time

WATCH_OUTS = "Watch-outs"
MAX_SLUG = 50


def _find_uncited_lessons(project: Project, document: Document, saved: Document | None) -> list[Fault]:
    """Returns a fault for each lesson that concerns a full plan's paths and that its Watch-outs do not cite.

    A save that keeps the scope is exempt, as citing a newer lesson would void the plan's approval.
    """
    if document.kind != PLAN or (saved and text_edits.scope(saved) == text_edits.scope(document)):
        return []
    globs = [*document.front.paths, *(path for box in document.boxes for path in box.parallel or ())]
    words = set(re.findall(r"[\w-]+", document.text_of(WATCH_OUTS).lower()))
    section = document.section(WATCH_OUTS)
    return [
        Fault(
            line=document.first_line + section.start if section else None,
            problem=f"{WATCH_OUTS} must cite the lesson {lesson.slug}, which concerns these paths: {lesson.title}",
        )
        for lesson in matches.for_patterns(project, globs)
        if lesson.slug not in words
    ]


def save_plan(
    project: Project,
    content: bytes,
    *,
    plan_id: str | None = None,
    revision: str | None = None,
    overrides: dict[str, object] | None = None,
    roadmap: bool | None = None,
    path: str | None = None,
) -> Plan:
    """Stores a text as a new plan, or as the next revision of one.

    `overrides` are frontmatter from the command line. `roadmap` says which kind the caller expects.
    `path` is the text's file, which names a free-form plan that has no title of its own.
    """
    document, faults = parser.parse(content)
    with project.lock("plans"):
        catalog = Catalog(project)
        old = _load_replaced_plan(project, catalog, document.front, plan_id, revision)
        if not roadmap and shapes.is_free(document, old.document if old else None):
            document, faults = shapes.read_free(content)
            if path and not (old or document.front.name or free_form.is_telling(document.title)):
                document = document.replace(title=shapes.name_from_path(path))
        document = document.with_front(**(overrides or {}))
        shared = SharedFiles(project.gate_config_or_defaults().plans.shared, project.cache)
        faults += rules.judge(document, old.document if old else None, shared)
        if roadmap and not document.is_roadmap:
            faults.append(Fault(line=None, problem="A roadmap lists its slices under the heading ## Order."))
        backlogs = Backlogs(project, catalog)
        document = _resolve_links(_fill_in_front(project, catalog, document, old), catalog, faults)
        document = _resolve_dependencies(backlogs, document, old, faults)
        faults += _judge_references(project, document, old)
        faults += _find_uncited_lessons(project, document, old.document if old else None)
        if faults:
            raise DocumentInvalid(faults, f"The {'roadmap' if document.is_roadmap else 'plan'}")
        document = text_edits.reread_valid(document if document.is_free else text_edits.set_ticks(document, ()))
        if document.section(MISTAKES) is None:
            raise DocumentInvalid([Fault(line=None, problem="A code fence is never closed.")])
        if same := _find_identical_plan(project, catalog, document, old):
            return same
        _refuse_cycle(backlogs, document)
        return revisions.write(
            project, [revisions.PlanChange(old=old, document=document, summary="Edit" if old else "Create")]
        )[0]


def _load_replaced_plan(
    project: Project, catalog: Catalog, front: Front, given: str | None, revision: str | None
) -> Plan | None:
    """Reads the revision that the text replaces, if any. Refuses a text that was made from an older one."""
    named = given or front.id
    if named is None:
        return None
    old = revisions.load(project, catalog.find(named).id)
    if front.id not in (None, old.id):
        raise Refusal(
            "PLAN_MISMATCH",
            f"The file is the plan {front.id}, so it cannot be saved as {old.id}.",
            remediation="Leave out --id, or delete the file's id and revision lines.",
        )
    if not old.revision.startswith(revision or front.revision or ""):
        raise revisions.RevisionConflict(old.id, old.revision)
    return old


def _fill_in_front(project: Project, catalog: Catalog, document: Document, old: Plan | None) -> Document:
    """Returns the document with the frontmatter that its author need not, or may not, write."""
    given = document.front
    shape = given.shape if document.is_free else None
    next_serial = min(max((plan.serial for plan in catalog.plans.values()), default=0) + 1, MAX_SERIAL)
    if old is None:
        name = slug(given.name or document.title)
        return document.with_front(
            id=f"{name[:30].rstrip('-')}-{os.urandom(4).hex()}",
            serial=next_serial,
            name=name,
            status=given.status or ("draft" if document.is_roadmap else "ready"),
            created=utc_time(),
            author=project.actor,
            shape=shape,
            revision=None,
        )
    saved = old.document.front
    # A text without frontmatter, or with only a part of it, keeps the rest. One that `show` printed has all of it.
    left_out = set(Front.FIELDS).difference(text_edits.filled_fields(given), document.emptied)
    kept = {} if given.id else {name: getattr(saved, name) for name in left_out}
    # Two clones can take the same serial. The later plan gives way when it is next saved.
    holder = next(plan.id for plan in catalog.plans.values() if plan.serial == (saved.serial or 0))
    return document.with_front(**kept).with_front(
        id=old.id,
        serial=saved.serial if holder == old.id else next_serial,
        name=slug(given.name) if given.name else saved.name,
        status=given.status or saved.status,
        archived=saved.archived,
        created=saved.created,
        author=saved.author,
        shape=shape,
        revision=None,
    )


def slug(title: str) -> str:
    """Turns a title into a name of small letters, digits and hyphens."""
    plain = "".join(
        letter for letter in unicodedata.normalize("NFKD", title.lower()) if not unicodedata.combining(letter)
    )
    return re.sub(r"[^a-z0-9]+", "-", plain).strip("-")[:MAX_SLUG].rstrip("-") or "plan"


def _resolve_links(document: Document, catalog: Catalog, faults: list[Fault]) -> Document:
    """Turns the serials and names by which a document mentions other plans into ids, which never change."""

    def id_of(key: str, given: str) -> str:
        try:
            return catalog.find(given).id
        except Refusal as refusal:
            faults.append(Fault(line=document.key_lines.get(key), problem=f"{key}: {refusal.message}"))
            return given

    front = document.front
    roadmap = front.roadmap and id_of("roadmap", front.roadmap)
    slices = [part.number for part in catalog.plans[roadmap].slices] if roadmap and roadmap in catalog.plans else None
    if bool(roadmap) != (front.slice is not None) or (slices is not None and front.slice not in slices):
        problem = "roadmap and slice go together, and must name a roadmap and one of its slices."
        faults.append(Fault(line=document.key_lines.get("roadmap"), problem=problem))
    lines = list(document.lines)
    for box in document.boxes:
        # A location may also be a path from another tool, which stays as text.
        if box.location and "/" not in box.location:
            lines[box.index + 1] = f"      Location: {id_of('Location', box.location)}"
    return document.replace(lines=tuple(lines)).with_front(roadmap=roadmap)


def _resolve_dependencies(backlogs: Backlogs, document: Document, old: Plan | None, faults: list[Fault]) -> Document:
    """Turns each dependency into an id. One in a sibling that is stored already stays, even where that is missing."""
    stored = old.document.front.depends_on if old else ()
    resolved = []
    for given in document.front.depends_on:
        try:
            resolved.append(given if ":" in given and given in stored else backlogs.resolve(given))
        except (Refusal, SiblingMissing) as error:
            advice = f" {error.remediation}" if isinstance(error, SiblingMissing) else ""
            problem = f"depends_on: {error.message}{advice}"
            faults.append(Fault(line=document.key_lines.get("depends_on"), problem=problem))
    return document.with_front(depends_on=tuple(dict.fromkeys(resolved)))


def _judge_references(project: Project, document: Document, old: Plan | None) -> list[Fault]:
    """Judges the names alone. A ref need not exist until the work starts."""
    names = [reference.partition(":")[0] for reference in document.front.references]
    if not names or (old and old.document.front.references == document.front.references):
        return []
    known = siblings.list_names(project)
    problems = [
        f"{name} is there twice."
        if name in known
        else f"The config on {project.default_branch} lacks {name} in [repos]."
        for name in dict.fromkeys(names)
        if name not in known or names.count(name) > 1
    ]
    return [Fault(line=document.key_lines.get("references"), problem=f"references: {text}") for text in problems]


def _find_identical_plan(project: Project, catalog: Catalog, document: Document, old: Plan | None) -> Plan | None:
    """Returns the stored plan that has this very text, so that a script can safely be run twice."""
    if old:
        return old if text_edits.text(old.document) == text_edits.text(document) else None
    namesakes = (
        other.id for other in catalog.plans.values() if other.name == document.front.name and not other.archived
    )
    for plan in (revisions.load(project, plan_id) for plan_id in namesakes):
        is_same = text_edits.scope(document.with_front(id=plan.id)) == text_edits.scope(plan.document)
        if is_same and plan.document.front.status != "done":
            return plan
    return None


def _refuse_cycle(backlogs: Backlogs, document: Document) -> None:
    plan_id = document.front.id or ""
    backlogs.catalog_of(backlogs.home).include(Plan(id=plan_id, revision="", scope="", document=document))
    cycle = backlogs.cycle()
    is_all_elsewhere = all(":" in label for label in cycle)
    if plan_id in cycle or (document.is_roadmap and not is_all_elsewhere):
        raise cycle_refusal(cycle)
