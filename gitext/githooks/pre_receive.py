"""The pre-receive hook of a server: git gives it a line for each ref on standard input."""

from __future__ import annotations

import sys

from gitext.git import pushed
from gitext.project import Project
from gitext.push_gate.incoming import Server, judge_received


def run(project: Project, _arguments: list[str]) -> None:
    judge_received(Server(project.repo, project.listener), pushed.incoming(sys.stdin.buffer.read()))
