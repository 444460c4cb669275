"""Finds package.json scripts, Makefile targets and justfile recipes by reading alone.

Even `make --dry-run` and `make --print-data-base` run a Makefile's `$(shell ...)`, so no tool is asked.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

from gitext import files
from gitext.project.project import Listener
from gitext.value import Value

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_MAKE_DEFINITION = re.compile(r"(?ms)^ *(?:(?:override|export) +)*define\s.*?^ *endef\b")
_MAKE_RULE = re.compile(r"(?m)^(?!\t)([^\n:=#]+)::?(?![:=])([^\n#;]*)(?:.*?## *(.*))?")
_MAKE_TARGET = re.compile(r"\w[\w./-]*")
_JUST_STRING = re.compile(r"""(?s)'''.*?'''|\"\"\".*?\"\"\"|```.*?```""")
_JUST_RECIPE = re.compile(
    r"""(?m)^(?:\#[ ]*(.*)\n)?((?:\[.*\n)*)@?([A-Za-z][\w-]*)(?:[ \t](?:[^\n:'"]|'[^'\n]*'|"[^"\n]*")*)?:(?!=)"""
)


class Runnable(Value):
    """Something that `run` can start: either a shell command, or the `words` that start a program."""

    name: str
    source: str
    description: str = ""
    shell: str = ""
    words: tuple[str, ...] = ()
    snapshot: bool = False


def in_project(root: str, listener: Listener) -> list[Runnable]:
    return [*_find_npm_scripts(root, listener), *_find_make_targets(root), *_find_just_recipes(root)]


def _read_text(root: str, name: str) -> str:
    return files.read_loosely(os.path.join(root, name))


def _find_npm_scripts(root: str, listener: Listener) -> Iterator[Runnable]:
    try:
        package = json.loads(_read_text(root, "package.json") or "{}")
        scripts = (package.get("scripts") or {}).items()
    except (ValueError, AttributeError, RecursionError):
        listener.warn("package.json is not a JSON object with an object of scripts, so its scripts are left out.")
        return
    declared = str(package.get("packageManager")).partition("@")[0]
    locked = (tool for lock, tool in _LOCK_FILES.items() if os.path.exists(f"{root}/{lock}"))
    tool = declared if declared in ("npm", *_LOCK_FILES.values()) else next(locked, "npm")
    # npm keeps options for itself up to a `--`, which the others would hand to the script.
    separator = ("--",) if tool == "npm" else ()
    for name, script in scripts:
        if isinstance(script, str) and name.isprintable() and not name.startswith(("-", "//")):
            words = (tool, "run", name, *separator)
            yield Runnable(name=f"{tool}:{name}", source="package.json", description=script, words=words)


def _find_make_targets(root: str) -> Iterator[Runnable]:
    present = os.listdir(root)
    makefile = next((name for name in _MAKEFILES if name in present), "Makefile")
    text = _MAKE_DEFINITION.sub("", _read_text(root, makefile).replace("\\\n", " "))
    described: dict[str, str] = {}
    for names, prerequisites, description in _MAKE_RULE.findall(text):
        is_directive = re.match(r" *(ifn?eq|ifn?def|else|export|vpath|-?include) +\S", names)
        if not is_directive and "$" not in names and "=" not in prerequisites:
            for name in filter(_MAKE_TARGET.fullmatch, names.split()):
                described[name] = described.get(name) or description
    for name, description in described.items():
        yield Runnable(name=f"make:{name}", source=makefile, description=description, words=("make", name))


def _find_just_recipes(root: str) -> Iterator[Runnable]:
    justfile = next((name for name in os.listdir(root) if name.lower() in ("justfile", ".justfile")), "justfile")
    for description, attributes, name in _JUST_RECIPE.findall(_JUST_STRING.sub("''", _read_text(root, justfile))):
        if not re.search(r"[\[,] *private *[,\]]", attributes):
            yield Runnable(name=f"just:{name}", source=justfile, description=description, words=("just", name))
