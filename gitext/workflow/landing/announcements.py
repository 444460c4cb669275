"""Tells triggers how a `finish` ended."""

from __future__ import annotations

from gitext.checks.triggers import events
from gitext.checks.triggers.model import Event
from gitext.errors import GitextError
from gitext.project.project import Project
from gitext.workflow.landing.conclusion import Finished
from gitext.workflow.landing.request import Request

_MAX_MESSAGE = 2000


def finished(project: Project, request: Request, outcome: Finished) -> None:
    pull = outcome.pull_request
    if pull and pull.state == "merged":
        commit = pull.merge_commit or pull.head
        events.happened(project, _event("landed", request, commit), once=commit)
    elif not pull and outcome.commits and outcome.commit:
        events.happened(project, _event("landed", request, outcome.commit))


def refused(project: Project, request: Request, refusal: GitextError) -> None:
    event = _event("landing-failed", request, request.tip)
    events.happened(project, event.replace(result=refusal.code, message=refusal.message[:_MAX_MESSAGE]))


def _event(name: str, request: Request, commit: str) -> Event:
    owner = request.label.owner if request.label else request.via or request.actor
    return Event(name=name, owner=owner, commit=commit, branch=request.branch, worktree=request.path or "")
