"""Runs an import: reads and judges every file, and only then stores anything."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence

from gitext.errors import Refusal
from gitext.markdown import DocumentInvalid, Fault
from gitext.plans import revisions
from gitext.plans.backlogs import Backlogs
from gitext.plans.importing import agency, new_plans, plan_files, sources
from gitext.plans.importing.destinations import Destinations
from gitext.plans.importing.model import IMPORTED, SKIPPED, UNCHANGED, Faults, ImportEntry, read_content
from gitext.plans.importing.sources import AGENCY, LESSON, PLAN
from gitext.plans.lessons import documents, edits, events, store
from gitext.plans.lessons.model import Lesson
from gitext.project import siblings
from gitext.project.project import Project
from gitext.project.siblings import Member
from gitext.text import counted, some, utc_time


def run(project: Project, given: Sequence[str], *, lessons: bool, replace: bool, dry_run: bool) -> list[ImportEntry]:
    """Imports the plans at these paths, and with `lessons` the lessons too. Returns what became of each file."""
    paths, passed_over = _sort_by_kind(given, lessons)
    if not any(paths.values()):
        raise Refusal(
            "NOTHING_TO_IMPORT",
            f"There is no {'lesson or plan' if lessons else 'plan'} in {some(given)}.",
            details=[f"{entry.path}: {entry.note}" for entry in passed_over[:20]],
            remediation="Name a folder of tasks.md or plan.md files, a .repo folder, an agency workbase, or the files.",
        )
    faults: Faults = {}
    with _locking_plans(project, with_siblings=bool(paths[AGENCY])):
        changes, entries = _decide_plans(project, paths, given, faults) if paths[PLAN] or paths[AGENCY] else ({}, [])
        news, lesson_entries = _decide_lessons(project, paths[LESSON], faults, replace)
        if faults:
            raise _build_refusal(faults)
        # These come before any write, so that a refused import stores nothing.
        for member, own in changes.items():
            revisions.refuse_new_secrets(member.project, own)
        for lesson in news:
            old = store.read_state(project, lesson.slug)
            edits.refuse_new_secrets(project, lesson.slug, old, events.events_to_reach(old, lesson, utc_time()))
        if not dry_run:
            for member, own in changes.items():
                revisions.write(member.project, own)
            edits.put_many(project, news, f"Import {counted(len(news), 'lesson')}")
    return [*entries, *lesson_entries, *passed_over]


def _locking_plans(project: Project, *, with_siblings: bool) -> contextlib.ExitStack:
    """Takes the locks in an order that is the same from every repository, so that two imports cannot deadlock."""
    projects = [member.project for member in siblings.list_members(project)[0]] if with_siblings else [project]
    with contextlib.ExitStack() as held:
        for each in sorted(projects, key=siblings.identify):
            held.enter_context(each.lock("plans"))
        return held.pop_all()


def _decide_plans(
    project: Project, paths: dict[str, list[str]], given: Sequence[str], faults: Faults
) -> tuple[dict[Member, list[revisions.PlanChange]], list[ImportEntry]]:
    backlogs = Backlogs(project)
    candidates, skipped = agency.read(paths[AGENCY], Destinations(backlogs), faults) if paths[AGENCY] else ([], [])
    from_files, taskless = plan_files.read(
        project, paths[PLAN], given, backlogs.catalog_of(backlogs.home).plans, faults
    )
    candidates, skipped = from_files + candidates, taskless + skipped
    changes, entries = {}, []
    for name in dict.fromkeys(candidate.repo for candidate in candidates):
        member, own = backlogs.follow(backlogs.home, name), [each for each in candidates if each.repo == name]
        changes[member], decided = new_plans.decide(member.project, backlogs.catalog_of(member), own, faults)
        entries += [entry.replace(name=member.qualify(entry.name)) for entry in decided]
    new_plans.refuse_cycle(backlogs, changes)
    return changes, [*entries, *skipped]


def _sort_by_kind(given: Sequence[str], lessons: bool) -> tuple[dict[str, list[str]], list[ImportEntry]]:
    """Returns the files of each kind, and an entry for each file that is passed over."""
    paths: dict[str, list[str]] = {LESSON: [], PLAN: [], AGENCY: []}
    passed_over = []
    found = (path for place in given for path in (sources.files_below(place) if os.path.isdir(place) else [place]))
    for path in {os.path.abspath(path): path for path in found}.values():
        # Reading a pipe would wait for ever.
        kind = sources.kind_of(path) if os.path.isfile(path) else None
        if kind is None and path in given and os.path.isfile(path) and os.path.basename(path) != "INDEX.md":
            kind = LESSON if lessons else PLAN
        if kind is None:
            passed_over.append(ImportEntry(path=path, outcome=SKIPPED, note="it is not a plan, a roadmap or a lesson"))
        elif kind == PLAN and path not in given and sources.is_design_beside_tasks(path):
            passed_over.append(ImportEntry(path=path, outcome=SKIPPED, note="the tasks.md beside it has its tasks"))
        elif kind == LESSON and not lessons:
            passed_over.append(
                ImportEntry(path=path, outcome=SKIPPED, note="it is a lesson, which lessons import takes")
            )
        else:
            paths[kind].append(path)
    return paths, passed_over


def _decide_lessons(
    project: Project, paths: list[str], faults: Faults, replace: bool
) -> tuple[list[Lesson], list[ImportEntry]]:
    news = []
    entries: dict[str, ImportEntry] = {}
    for path in paths:
        try:
            lesson = documents.parse(read_content(path), os.path.basename(path))
        except DocumentInvalid as invalid:
            faults[path] = invalid.faults
            continue
        if lesson.slug in entries:
            faults[path] = [Fault(line=None, problem=f"It has the same name as {entries[lesson.slug].path}.")]
            continue
        state = store.read_state(project, lesson.slug)
        entry = ImportEntry(path=path, outcome=IMPORTED, kind=LESSON, name=lesson.slug)
        if not replace and state.lesson is None and state.generation > 1:
            entry = entry.replace(outcome=SKIPPED, note="that lesson was removed; --replace brings it back")
        elif not replace and state.lesson and state.lesson.text != lesson.text:
            entry = entry.replace(outcome=SKIPPED, note="the stored lesson's text differs; --replace takes this one")
        elif events.events_to_reach(state, lesson, utc_time()):
            news.append(lesson)
        else:
            entry = entry.replace(outcome=UNCHANGED)
        entries[lesson.slug] = entry
    return news, list(entries.values())


def _build_refusal(faults: Faults) -> Refusal:
    listed = [{"path": path, **vars(fault)} for path, found in faults.items() for fault in found]
    return Refusal(
        "IMPORT_REFUSED",
        f"Nothing was imported, because of {counted(len(faults), 'file')}.",
        details=[f"{path}: {fault}" for path, found in faults.items() for fault in found[:10]],
        fields={"faults": listed},
        remediation="Correct them or move them away, then run the same command again.",
    )
