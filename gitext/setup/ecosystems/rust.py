"""Proposes the checks of a Rust project."""

from __future__ import annotations

from gitext.setup.ecosystems.project_files import has_file
from gitext.setup.ecosystems.proposal import Proposal


def propose(root: str) -> Proposal:
    return Proposal(checks={"test": "cargo test"} if has_file(root, "Cargo.toml") else {})
