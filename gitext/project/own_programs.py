"""Spells the command that runs one of gitext's modules as a process of its own, and hands it the project."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from gitext.git.repository import OwnHook, Repository
from gitext.project.project import Project
from gitext.value import as_data


def spell_command(module: str, order: dict[str, object], *, title: str) -> list[str]:
    """Returns the words that call the module's `main` with the order as JSON. `ps` shows the title."""
    # A hook's interpreter finds gitext only through the paths that its shim gave it.
    program = f"import sys; sys.path[:] = sys.argv[2:]; from {module} import main; main(sys.argv[1])  # {title}"
    paths = filter(os.path.isabs, sys.path)
    return [sys.executable, "-I", "-S", "-X", "utf8", "-c", program, json.dumps(order), *paths]


def describe_project(project: Project) -> dict[str, object]:
    """Returns the part of an order from which `open_repository` opens the main checkout."""
    home = project.from_home().repo
    place = {name: getattr(home, name) for name in ("common_dir", "git_dir", "root", "object_format")}
    return {"place": place, "own_hook": as_data(home.own_hook), "target": project.target}


def open_repository(order: dict[str, Any]) -> Repository:
    home = Repository(**order["place"])
    home.own_hook = OwnHook(**order["own_hook"] | {"off": tuple(order["own_hook"]["off"])})
    return home
