"""Proposes the checks of a Go project."""

from __future__ import annotations

from gitext.setup.ecosystems.project_files import has_file
from gitext.setup.ecosystems.proposal import Proposal


def propose(root: str) -> Proposal:
    return Proposal(checks={"test": "go test ./...", "lint": "go vet ./..."} if has_file(root, "go.mod") else {})
