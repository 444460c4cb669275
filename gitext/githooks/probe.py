"""Not one of git's hooks: a shim runs this in place of its hook, to show `doctor` that git got as far as Python."""

from __future__ import annotations

import os

from gitext import files
from gitext.project.project import Project


def run(_project: Project, arguments: list[str]) -> None:
    # A file, as a tool that calls the hook may swallow its output.
    answer = os.path.join(os.environ["GITEXT_PROBE"], arguments[0])
    files.write_atomically(answer, (files.read_bytes(answer) or b"") + b"fired\n")
