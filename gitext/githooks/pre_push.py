"""The pre-push hook: git gives it the remote's name and URL, and a line for each ref on standard input."""

from __future__ import annotations

import sys

from gitext.git import pushed
from gitext.project import Project
from gitext.push_gate import former_refs
from gitext.push_gate.outgoing import judge_push, share_records
from gitext.triggers import events


def run(project: Project, arguments: list[str]) -> None:
    remote, url = arguments
    updates = pushed.outgoing(sys.stdin.buffer.read())
    former_refs.hold_back(project, updates)
    judge_push(project, remote, url, updates)
    share_records(project, remote, updates)
    events.about_to_push(project, remote, updates)
