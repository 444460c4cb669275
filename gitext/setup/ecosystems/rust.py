"""Proposes the checks of a Cargo package or workspace."""

from __future__ import annotations

import re

from gitext.setup.ecosystems.ci_commands import read_ci
from gitext.setup.ecosystems.project_files import has_file
from gitext.setup.ecosystems.proposal import Proposal


def propose(root: str) -> Proposal:
    if not has_file(root, "Cargo.toml"):
        return Proposal()
    ci = read_ci(root)
    # Without `--workspace`, Cargo tests only the root's package, or the default members.
    excluded = "".join(f" --exclude {member}" for member in _find_untested_members(ci))
    checks = {"test": f"cargo test --workspace{excluded}"}

    # Clippy is left out: each release of Rust adds lints, so a pass in CI says little about this machine.
    formats = re.search(r"\bcargo fmt\b(.*)--check\b", ci)
    may_need_nightly = "nightly" in ci and has_file(root, "rustfmt.toml", ".rustfmt.toml")
    if formats and not may_need_nightly:
        checks["format"] = "cargo fmt --all --check" if "--all" in formats[1] else "cargo fmt --check"
    return Proposal(checks=checks)


def _find_untested_members(ci: str) -> list[str]:
    """Returns the members that CI leaves out whenever it tests the workspace."""
    runs = re.findall(r"\bcargo (?:\+\S+ )?(?:test|nextest run)\b.*--(?:workspace|all)(?![\w-]).*", ci)
    excluded = [set(re.findall(r"--exclude[ =](\w[\w-]*)(?!\S)", run)) for run in runs]
    return sorted(set.intersection(*excluded)) if excluded else []
