"""Finds the files below the paths that a user names, and tells what each one is."""

from __future__ import annotations

import glob
import os
import re
from typing import Final, Literal

from gitext.markdown import DocumentInvalid
from gitext.plans.importing.model import read_content

SourceKind = Literal["lesson", "plan", "agency"]
LESSON: Final = "lesson"
PLAN: Final = "plan"
AGENCY: Final = "agency"
PLAN_FOLDERS = ("plans", "plans-fast", "roadmaps", "roadmaps-fast")
AGENCY_FILES = ("EPIC.md", "TASK.md", "PHASE.md")

_OTHER_FOLDERS = ("handoffs", "implementations")
# Only these places are searched, because a workbase also holds whole checkouts.
_AGENCY_PLACES = (
    *("*/EPIC.md", "*/TASK.md", "*/PHASE.md", "*/phases/*/PHASE.md", "phases/*/PHASE.md"),
    *(f"{top}{place}" for top in ("", "archive/") for place in ("epics/*/EPIC.md", "tasks/*/TASK.md")),
)
_FOLDERS = (*PLAN_FOLDERS, "lessons", *_OTHER_FOLDERS)
_PLACES = (*(f"{top}{name}/*.[mM][dD]" for top in ("", ".repo/") for name in _FOLDERS), "*.[mM][dD]", *_AGENCY_PLACES)


def files_below(folder: str) -> list[str]:
    found = {os.path.join(folder, name) for place in _PLACES for name in glob.glob(place, root_dir=folder)}
    return sorted(os.path.normpath(path) for path in found)


def folder_of(path: str) -> str:
    return os.path.basename(os.path.dirname(os.path.abspath(path)))


def kind_of(path: str) -> SourceKind | None:
    """Tells what a file is by its name and folder, else by its headings."""
    name, folder = os.path.basename(path), folder_of(path)
    if name in AGENCY_FILES:
        return AGENCY
    if name.upper() in ("INDEX.MD", "README.MD") or folder in _OTHER_FOLDERS:
        return None
    if folder == "lessons":
        return LESSON
    if folder in PLAN_FOLDERS:
        return PLAN
    try:
        found = re.search(rb"(?im)^## +(?:(mistake)|steps|order)\s*$", read_content(path))
    except DocumentInvalid:
        return None
    return None if found is None else LESSON if found[1] else PLAN
