"""Finds the files below the paths that a user names, and tells what each one is."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from typing import Final, Literal

from gitext.markdown import DocumentInvalid
from gitext.plans.importing.model import read_content

SourceKind = Literal["lesson", "plan", "agency"]
LESSON: Final = "lesson"
PLAN: Final = "plan"
AGENCY: Final = "agency"
PLAN_FOLDERS = ("plans", "plans-fast", "roadmaps", "roadmaps-fast")
AGENCY_FILES = ("EPIC.md", "TASK.md", "PHASE.md")

_PLAN_FILES = ("tasks.md", "plan.md")
_DEPENDENCY_FOLDERS = ("node_modules", "vendor", "venv")
_TASK = rb"(?im)^(?:[ \t]*[-*+] \[[ x]\] |#{2,4} +task +\d)"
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
    if not any(os.path.basename(path) in AGENCY_FILES for path in found):
        found.update(_find_nested_plans(folder))
    return sorted({os.path.normpath(path) for path in found})


def _find_nested_plans(top: str) -> Iterator[str]:
    """Finds each tasks.md and plan.md, and the files of each plans folder, outside hidden folders and checkouts."""
    for folder, below, names in os.walk(top):
        below[:] = [
            name
            for name in below
            if not name.startswith(".")
            and name not in _DEPENDENCY_FOLDERS
            and not os.path.lexists(os.path.join(folder, name, ".git"))
        ]
        is_of_plans = os.path.basename(folder) == "plans"
        for name in names:
            if name.lower() in _PLAN_FILES or (is_of_plans and name.lower().endswith(".md")):
                yield os.path.join(folder, name)


def _list_plan_files_beside(path: str) -> list[str]:
    return [name.lower() for name in os.listdir(os.path.dirname(path) or ".") if name.lower() in _PLAN_FILES]


def is_design_beside_tasks(path: str) -> bool:
    """Tells whether a file is a plan.md as spec-kit writes it, whose work is listed in a tasks.md."""
    return os.path.basename(path).lower() == "plan.md" and "tasks.md" in _list_plan_files_beside(path)


def is_workerstack_file(path: str) -> bool:
    """Tells by a file's folder, or by the time at the end of its name. Other tools have a plans folder too."""
    folder = os.path.dirname(os.path.abspath(path))
    is_own_folder = folder_of(path) in PLAN_FOLDERS[1:] or folder_of(folder) == ".repo"
    return is_own_folder or bool(re.search(r"-\d{8}T\d{6}Z\.md$", path))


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
    if folder in PLAN_FOLDERS or name.lower() in _PLAN_FILES:
        return PLAN
    try:
        content = read_content(path)
    except DocumentInvalid:
        return None
    if found := re.search(rb"(?im)^## +(?:(mistake)|steps|order)\s*$", content):
        return LESSON if found[1] else PLAN
    # A CONTRIBUTING.md, or the spec beside a plan, may have a checklist too.
    is_other = os.path.splitext(name)[0].isupper() or _list_plan_files_beside(path)
    return PLAN if re.search(_TASK, content) and not is_other else None
