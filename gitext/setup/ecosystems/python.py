"""Proposes the setup and checks of a Python project."""

from __future__ import annotations

import re

from gitext.setup.ecosystems.project_files import has_file, read_text
from gitext.setup.ecosystems.proposal import Proposal

_PYTHON_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")


def propose(root: str) -> Proposal:
    declared = "\n".join(read_text(root, name) for name in _PYTHON_FILES)
    setup: tuple[str, ...] = ()
    runner = ""
    if has_file(root, "uv.lock"):
        # Plain `uv sync` installs the dev group, but not an extra of that name.
        extras = re.search(r"^\[project\.optional-dependencies\]\n((?:[^\[\n].*\n|\n)*)", declared, re.MULTILINE)
        names = re.findall(r"^(dev|tests?|lint) *=", extras[1], re.MULTILINE) if extras else []
        setup, runner = (" --extra ".join(["uv sync", *names]),), "uv run "
    elif has_file(root, "poetry.lock"):
        setup, runner = ("poetry install",), "poetry run "

    checks = {}
    if re.search(r"\bpytest\b", declared) or has_file(root, "pytest.ini", "conftest.py", "tests/conftest.py"):
        checks["test"] = f"{runner}pytest -q"
    if re.search(r"\bruff\b", declared) or has_file(root, "ruff.toml", ".ruff.toml"):
        checks["lint"] = f"{runner}ruff check"
    return Proposal(setup=setup, checks=checks)
