"""The pre-receive hook of a server: git gives it a line for each ref on standard input."""

from __future__ import annotations

import sys

from gitext.gates.push.incoming import Server, judge_received
from gitext.git import push_updates
from gitext.project.project import Project


def run(project: Project, _arguments: list[str]) -> None:
    judge_received(Server(project.repo, project.listener), push_updates.parse_pre_receive(sys.stdin.buffer.read()))
