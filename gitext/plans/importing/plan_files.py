"""Reads plan files, each as workerstack's or as a free-form plan, and gives them ids that last."""

from __future__ import annotations

import os
import re
from collections.abc import Container
from pathlib import Path

from gitext.markdown import DocumentInvalid, Fault
from gitext.plans import free_form, parser, revisions, rules, shapes
from gitext.plans.importing import sources, workerstack
from gitext.plans.importing.model import SKIPPED, Candidate, Faults, ImportEntry, read_content, stable_id
from gitext.plans.model import STEPS, Document
from gitext.plans.save import slug
from gitext.project.project import Project

# Only zeros in front show that digits count plans. In `404-page` or `2-factor-login` they are part of the name.
_PADDED_SERIAL = r"(0\d{1,8})[-_](?!\d\d[-_])(.+)"


def read(
    project: Project, paths: list[str], named: Container[str], stored: Container[str], faults: Faults
) -> tuple[list[Candidate], list[ImportEntry]]:
    """Returns the plans, and an entry for each file without tasks. Such a file is a fault if the user `named` it."""
    documents, skipped = {}, []
    for path in paths:
        try:
            document = _read_as_stored(project, path, stored) or _read_file(project, path)
            if document.boxes or not document.is_free:
                documents[path] = document
            elif path in named:
                documents[path] = _read_without_tasks(project, path)
            else:
                skipped.append(ImportEntry(path=path, outcome=SKIPPED, note="it has no checklist or numbered tasks"))
        except DocumentInvalid as invalid:
            faults[path] = invalid.faults
    return workerstack.link_slices(documents, stored), skipped


def _read_as_stored(project: Project, path: str, stored: Container[str]) -> Document | None:
    """Reads a file that is here already under an id made from its name alone, which other files may share."""
    plan_id = workerstack.plan_id(path)
    if plan_id not in stored:
        return None
    try:
        document = workerstack.read_document(path)
    except DocumentInvalid:
        return None
    first = revisions.load(project, plan_id, revisions.list_revisions(project, plan_id)[-1].revision).document
    return document if sources.is_workerstack_file(path) or _is_same_plan(first, document) else None


def _is_same_plan(stored: Document, read: Document) -> bool:
    """Tells a file that may have been edited since its import from another file of the same name."""
    if free_form.is_telling(stored.title) and stored.title == read.title:
        return True
    texts = {box.text for box in stored.boxes}
    if texts and not free_form.is_telling(stored.title):
        return 2 * len(texts & {box.text for box in read.boxes}) > len(texts)
    return "\n".join(read.lines).strip().partition("\n")[2] in "\n".join(stored.lines)


def _read_file(project: Project, path: str) -> Document:
    content = read_content(path)
    first_reading = parser.parse(content)[0]
    is_house = shapes.asks_for_house_shape(first_reading) or rules.fits_house_shape(first_reading, first_reading)
    is_older_shape = (first_reading.front.serial or sources.is_workerstack_file(path)) and (
        first_reading.is_roadmap or first_reading.section(STEPS)
    )
    if not first_reading.is_free and (is_house or is_older_shape):
        return _identify(project, path, workerstack.read_document(path))
    document, faults = shapes.read_free(content)
    if faults:
        raise DocumentInvalid(faults)
    is_finished = all(box.done for box in document.leaves)
    document = document.with_front(
        status=document.front.status or ("done" if is_finished else "ready"),
        archived=document.front.archived or "archive" in Path(os.path.abspath(path)).parts[-3:-1],
    )
    return _identify(project, path, document)


def _read_without_tasks(project: Project, path: str) -> Document:
    if not parser.parse(read_content(path))[0].sections:
        raise DocumentInvalid([Fault(line=None, problem=rules.NO_TASKS)])
    return _identify(project, path, workerstack.read_document(path))


def _identify(project: Project, path: str, document: Document) -> Document:
    """Gives a document its id, name and serial. One that workerstack named has them already."""
    written = parser.parse(read_content(path))[0].front
    is_named_by_workerstack = sources.is_workerstack_file(path) or written.serial
    stem = Path(path).stem
    if is_named_by_workerstack and not document.is_free and shapes.name_from_path(path) == stem:
        return document
    place = _place_in_project(project, path)
    name, serial = shapes.name_from_path(path), None
    if padded := re.fullmatch(_PADDED_SERIAL, name):
        name, serial = padded[2], int(padded[1]) or None
    if "/" not in place and not free_form.is_telling(stem):
        # The folder is the clone's own, whose name says nothing and differs from clone to clone.
        name = document.title or stem
    return document.with_front(
        id=stable_id(name, place), name=slug(written.name or name), serial=written.serial or serial
    )


def _place_in_project(project: Project, path: str) -> str:
    """Returns a file's path from the checkout's root, or the end of its path if it is elsewhere."""
    file = Path(path).absolute().parent.resolve() / Path(path).name
    root = project.repo.root
    return file.relative_to(root).as_posix() if root and file.is_relative_to(root) else "/".join(file.parts[-3:])
