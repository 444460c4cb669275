"""The reference-transaction hook: git gives it the transaction's state, and `OLD NEW REF` lines on standard input."""

from __future__ import annotations

import os
import sys

from gitext.gates.guard import journal, transaction
from gitext.project.project import Project


def run(project: Project, arguments: list[str]) -> None:
    state = arguments[0]
    lines = os.fsdecode(sys.stdin.buffer.read()).split("\n")
    updates = list(filter(None, map(journal.parse_move, lines)))
    if state == "prepared":
        transaction.decide(project, updates)
    elif state in ("committed", "aborted"):
        transaction.follow_up(project, updates, committed=state == "committed")
