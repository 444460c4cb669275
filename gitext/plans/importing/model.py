"""What an import passes between its steps."""

from __future__ import annotations

import hashlib

from gitext import markdown
from gitext.markdown import DocumentInvalid, Fault
from gitext.plans.model import Document
from gitext.plans.save import slug
from gitext.value import Value

IMPORTED, UNCHANGED, SKIPPED = "imported", "unchanged", "skipped"


class Entry(Value):
    """What became of one file."""

    path: str
    outcome: str
    kind: str = ""
    name: str = ""
    note: str = ""


class Candidate(Value):
    """A file as a plan, with its id, and with the serial that it would like."""

    path: str
    document: Document
    note: str = ""


Faults = dict[str, list[Fault]]
"""By file."""


def stable_id(name: str, origin: str) -> str:
    """The same in every run and every clone, so that nothing is imported twice."""
    return f"{slug(name)[:30].rstrip('-')}-{hashlib.sha256(origin.encode(errors='replace')).hexdigest()[:8]}"


def content_of(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(markdown.MAX_BYTES + 1)
    except OSError as error:
        raise DocumentInvalid([Fault(line=None, problem=f"It cannot be read: {error.strerror}.")]) from None
