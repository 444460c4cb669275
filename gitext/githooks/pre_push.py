"""The pre-push hook: git gives it the remote's name and URL, and a line for each ref on standard input."""

from __future__ import annotations

import sys

from gitext.checks.triggers import events
from gitext.gates.push import former_refs
from gitext.gates.push.outgoing import judge_push, share_records
from gitext.git import push_updates
from gitext.project.project import Project


def run(project: Project, arguments: list[str]) -> None:
    remote, url = arguments
    updates = push_updates.parse_pre_push(sys.stdin.buffer.read())
    former_refs.hold_back(project, updates)
    judge_push(project, remote, url, updates)
    share_records(project, remote, updates)
    events.about_to_push(project, remote, updates)
