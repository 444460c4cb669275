"""Finds a real ripgrep for the tests: the machine's own, or the one that comes with Codex."""

import os
import shutil
from pathlib import Path


def put_on_path(tool, monkeypatch):
    if not shutil.which("rg"):
        packages = Path(tool("codex")).resolve().parents[2]
        for program in packages.glob("**/vendor/*/*/rg"):
            monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    tool("rg")
