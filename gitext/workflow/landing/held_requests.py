"""Reads the request that a hold for review keeps until it becomes a ticket."""

from __future__ import annotations

from gitext.project import review_holds, state_files
from gitext.project.project import Project
from gitext.project.review_holds import ReviewHold
from gitext.value import Value
from gitext.workflow.landing.request import AdmittedRequest, LandingRequest


class HeldRequest(Value):
    """What a hold needs to become a ticket, and what was known when it was last assessed."""

    admitted: AdmittedRequest
    fires_triggers: bool
    answered: tuple[str, ...]
    """The rejections that stood when it was held. Only a later one ends the hold."""
    changes: tuple[str, ...]
    evidence: tuple[str | None, ...] = ()


def read_request(project: Project, hold: ReviewHold) -> HeldRequest | None:
    held = state_files.load(review_holds.locate(project, hold.branch, "request"), HeldRequest)
    return held if held and held.admitted.request.tip == hold.tip else None


def keep_held_squash(project: Project, request: LandingRequest) -> LandingRequest:
    """Gives the request the squash that its branch is held with, so that a plain `finish` only asks how it stands."""
    hold = review_holds.find(project, request.branch)
    held = read_request(project, hold) if hold and not hold.pull_request else None
    if held and request.repeats(earlier := held.admitted.request):
        return request.replace(squash=earlier.squash, message=earlier.message)
    return request
