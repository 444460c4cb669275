"""What an import passes between its steps."""

from __future__ import annotations

import hashlib
from typing import Final, Literal

from gitext import markdown
from gitext.markdown import DocumentInvalid, Fault
from gitext.plans.model import Document
from gitext.plans.save import slug
from gitext.value import Value

Outcome = Literal["imported", "unchanged", "skipped"]
IMPORTED: Final = "imported"
UNCHANGED: Final = "unchanged"
SKIPPED: Final = "skipped"

Faults = dict[str, list[Fault]]
"""What is wrong with each file, by its path."""


class ImportEntry(Value):
    """What became of one file."""

    path: str
    outcome: Outcome
    kind: str = ""
    name: str = ""
    note: str = ""


class Candidate(Value):
    """A file as a plan, with its id, and with the serial that it would like."""

    path: str
    document: Document
    note: str = ""
    repo: str | None = None
    """The sibling that it goes to."""


def stable_id(name: str, origin: str) -> str:
    """Returns an id that is the same in every run and every clone, so that nothing is imported twice."""
    return f"{slug(name)[:30].rstrip('-')}-{hashlib.sha256(origin.encode(errors='replace')).hexdigest()[:8]}"


def read_content(path: str) -> bytes:
    """Reads a file up to one byte past the size limit, so that the parser can refuse a larger one."""
    try:
        with open(path, "rb") as file:
            return file.read(markdown.MAX_BYTES + 1)
    except OSError as error:
        raise DocumentInvalid([Fault(line=None, problem=f"It cannot be read: {error.strerror}.")]) from None
