"""Works out whether a change to the tree can change what `setup` installs."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable

from gitext import files
from gitext.checks import inputs

# These read manifests and lock files alone, unless a package has install scripts or is installed as a copy.
_INSTALLERS = (
    *("uv sync", "uv venv", "uv pip", "pip install", "pip3 install", "poetry install", "pdm install", "pdm sync"),
    *("python -m venv", "python -m pip", "pipenv sync", "npm ci", "npm install", "pnpm install", "yarn install"),
    *("bun install", "bundle install", "go mod download", "cargo fetch", "corepack enable", "cd", "true"),
    "echo '*' > .venv/.gitignore",
)
_HARMLESS_SCRIPTS = (
    *("husky", "lefthook", "simple-git-hooks", "patch-package", "only-allow", "is-ci", "playwright install"),
    "true",
)
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")
_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "optionalDependencies")
_NATIVE_ENDINGS = (
    *(".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f90", ".cu", ".cmake"),
    *("CMakeLists.txt", "meson.build", "build.py"),
)


def only_installs(setup: str) -> bool:
    """Tells whether the command only calls package managers' installers, and so runs none of the project's code."""
    return _is_made_of(setup, _INSTALLERS)


def is_native_source(path: str) -> bool:
    """Tells whether an editable install may have compiled the file."""
    return path.endswith(_NATIVE_ENDINGS)


def node_install_reads_source(manifests: Iterable[str]) -> bool:
    """Tells whether one of these package.json files has an install script, or a dependency copied from the tree."""
    for path in manifests:
        try:
            manifest = json.loads(files.read_loosely(path))
            scripts = [manifest.get("scripts", {}).get(name, "") for name in _INSTALL_SCRIPTS]
            wanted = [version for table in _DEPENDENCY_TABLES for version in manifest.get(table, {}).values()]
            if any(version.startswith("file:") for version in wanted):
                return True
            if not all(_is_made_of(script, _HARMLESS_SCRIPTS) for script in scripts):
                return True
        except (ValueError, AttributeError):
            # No package manager installs from it either. It may be a test's sample.
            continue
    return False


def _is_made_of(command: str, known: tuple[str, ...]) -> bool:
    parts = command.translate(str.maketrans(";&|()", "\n" * 5)).splitlines()
    starts = tuple(f"{start} " for start in known)
    return all(_normalize_command(part).startswith(starts) for part in parts if inputs.words(part))


def _normalize_command(command: str) -> str:
    """Turns `.venv/bin/python3.12 -m pip` into `python -m pip `, and leaves out `npx` and variables in front."""
    words = command.split()
    while len(words) > 1 and (words[0] == "npx" or "=" in words[0]):
        del words[0]
    program = os.path.basename(words[0])
    return " ".join(["python" if program.startswith("python") else program, *words[1:], ""])
