"""Proposes the check of a project that uses pre-commit."""

from __future__ import annotations

from gitext.setup.ecosystems.project_files import read_text

CONFIG = ".pre-commit-config.yaml"


def spell_check(root: str, launcher: str = "") -> str:
    # That hook fails on the default branch whatever the content, and gitext's guard does its job.
    skip = "SKIP=no-commit-to-branch " if "no-commit-to-branch" in read_text(root, CONFIG) else ""
    return f"{skip}{launcher}pre-commit run --all-files"
