"""Reads workerstack's plans and roadmaps. They are history, so the rules for a new plan do not apply."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Container

from gitext import markdown
from gitext.markdown import DocumentInvalid
from gitext.plans import parser
from gitext.plans.importing import sources
from gitext.plans.importing.model import Candidate, read_content, stable_id
from gitext.plans.model import ORDER, Document
from gitext.plans.save import slug

_FILE_NAME = re.compile(r"(?is)(?:(\d{1,9})-)?(.*?)(?:-\d{8}T\d{6}Z)?(?:\.md)?")
# A wrong value of any other key is kept as prose.
_STRICT_KEYS = ("status", "paths", "depends_on", "dependson")
# In a file of workerstack's, these do not mean what they do in gitext.
_FALSE_FRIENDS = ("references", "branch", "base")


def link_slices(documents: dict[str, Document], stored: Container[str]) -> list[Candidate]:
    """Takes the documents by their paths, and ties the roadmaps to their plans. `stored` has the ids that are here."""
    ids = {plan_id(path): document.front.id for path, document in documents.items()}

    def find_plan(location: str) -> str | None:
        by_name = plan_id(location)
        return by_name if by_name in stored else ids.get(by_name)

    found = []
    for path, document in documents.items():
        linked, missing = _resolve_locations(document, find_plan)
        note = f"no plan was found for the Location of slice {', '.join(missing)}" if missing else ""
        found.append(Candidate(path=path, document=linked, note=note))
    # Each folder counted its own serials. Full plans get the first pick.
    return sorted(
        found, key=lambda new: (new.document.is_roadmap, new.document.is_fast, new.document.front.serial or 0)
    )


def _split_file_name(path: str) -> tuple[int | None, str]:
    """Returns the serial and the name in a file name such as `12-export-20260101T120000Z.md`."""
    found = _FILE_NAME.fullmatch(os.path.basename(path))
    assert found
    return int(found[1] or 0) or None, found[2]


def plan_id(path: str) -> str:
    folder = sources.folder_of(path)
    origin = f"workerstack/{folder if folder in sources.PLAN_FOLDERS else 'plans'}/{os.path.basename(path)}"
    return stable_id(_split_file_name(path)[1], origin)


def read_document(path: str) -> Document:
    content = read_content(path)
    source = markdown.read(content)
    document, faults = parser.parse(content)
    keys = {line: key for key, line in source.key_lines.items()}
    loose = {keys.get(fault.line or 0, "") for fault in faults}
    loose.update(key for key in source.front if key.lower() in _FALSE_FRIENDS and source.front[key] is not None)
    if source.faults or any(not key or key.lower().replace("-", "_") in _STRICT_KEYS for key in loose):
        raise DocumentInvalid(faults)
    if not document.sections:
        raise DocumentInvalid([markdown.Fault(line=None, problem="It has no ## headings, so it is not a plan.")])
    serial, name = _split_file_name(path)
    front = document.front
    document = document.with_front(
        references=(),
        branch=None,
        base=None,
        id=plan_id(path),
        shape=None,
        serial=front.serial or serial,
        name=slug(front.name or name),
        status=front.status or ("draft" if document.is_roadmap else "ready"),
    )
    added = [] if document.title else [f"# {name}", ""]
    if loose:
        added += [*markdown.as_bullets({key: source.front[key] for key in sorted(loose)}).split("\n"), ""]
    start = document.sections[0].start
    return _replace_body(document, [*document.lines[:start], *added, *document.lines[start:]]) if added else document


def _replace_body(document: Document, lines: list[str]) -> Document:
    return parser.parse("\n".join(["---", "---", *lines]).encode())[0].replace(front=document.front)


def _resolve_locations(document: Document, find_plan: Callable[[str], str | None]) -> tuple[Document, list[str]]:
    """Turns each slice's Location into a plan's id, right below the slice. Also returns the slices that keep a path."""
    order = document.section(ORDER)
    if order is None or document.is_free:
        return document, []
    lines, missing = list(document.lines), []
    slices = [box for box in document.boxes if box.section == ORDER]
    for box, end in zip(slices, [*(later.index for later in slices[1:]), order.end], strict=False):
        # The older shape has its Goal and Why lines in between.
        for index in range(box.index + 1, end):
            if found := re.fullmatch(parser.LOCATION, lines[index]):
                linked = find_plan(found[1].strip("`").replace("\\", "/"))
                line = lines.pop(index)
                lines.insert(box.index + 1, f"      Location: {linked}" if linked else line)
                missing += [] if linked else [box.number]
                break
    return _replace_body(document, lines), missing
