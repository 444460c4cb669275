"""Decides whether a text that is new here has the house shape or a free one. A stored plan says so itself."""

from __future__ import annotations

import os
import re

from gitext import markdown
from gitext.markdown import Fault
from gitext.plans import free_form, parser, rules
from gitext.plans.model import FREE, HOUSE, STEPS, VERIFY, Document, Front
from gitext.text import list_near_words

_DATE = r"^(?:\d{4}-\d\d-\d\d|(?:19|20)\d{6})(?:[-_T]\d{4,6}(?=[-_]))?[-_ ]+(?=.)"


def asks_for_house_shape(document: Document) -> bool:
    """Tells whether a text says so, or uses what only that shape has: the card, slices or parallel boxes."""
    if document.front.shape:
        return document.front.shape == HOUSE
    if document.is_roadmap:
        return bool(document.section(VERIFY)) or rules.has_only_house_headings(document)
    has_card = len(document.card) >= 3 and bool(document.section(STEPS))
    return has_card or any(box.parallel is not None for box in document.boxes)


def read_free(content: bytes) -> tuple[Document, list[Fault]]:
    """Reads a text as a free-form plan. Another tool's frontmatter becomes bullets, but a misspelt key is a fault."""
    source = markdown.read(content)
    markdown.refuse_colour_codes(source)
    foreign = {key: value for key, value in source.front.items() if _is_foreign(parser.field_name(key))}
    source = source.replace(front={key: value for key, value in source.front.items() if key not in foreign})
    if foreign:
        bullets = ["", *markdown.as_bullets(foreign).split("\n"), ""]
        first = next(iter(markdown.outline(source.lines).headings), None)
        place = first.end if first and first.level == 1 else 0
        source = source.replace(lines=(*source.lines[:place], *bullets, *source.lines[place:]))
    return parser.parse_free(source)


def _is_foreign(key: str) -> bool:
    return key not in Front.FIELDS and not list_near_words(key, ("paths", "depends_on", "priority"))


def name_from_path(path: str) -> str:
    """Returns what a file's name says of its plan, less a date. For a `tasks.md`, its folder's name says it."""
    folder, file_name = os.path.split(os.path.abspath(path))
    stem = re.sub(r"(?i)\.(?:md|markdown|txt)$", "", file_name)
    return re.sub(_DATE, "", stem if free_form.is_telling(stem) else os.path.basename(folder))


def is_free(document: Document, saved: Document | None) -> bool:
    """Tells whether a text is saved as it is. `document` is its first reading, and `saved` the revision it replaces."""
    if document.front.shape == FREE:
        return True
    is_edit_of_house_plan = saved and document.front.id and not saved.is_free and rules.fits_house_shape(saved, saved)
    return not (is_edit_of_house_plan or asks_for_house_shape(document) or rules.fits_house_shape(document, saved))
