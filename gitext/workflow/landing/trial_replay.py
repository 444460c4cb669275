"""Replays a branch without landing it, for a dry run of `finish`."""

from __future__ import annotations

from gitext.project.project import Project
from gitext.workflow.landing import cleanup, regenerated_files
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.replay import replay
from gitext.workflow.landing.request import AdmittedRequest, Landed


def describe_landing(project: Project, admitted: AdmittedRequest, *, is_held: bool) -> Finished:
    """Describes how the branch would land, or raises the refusal that its replay would meet.

    A link of a stack is tried on the commits that it has of the one below.
    """
    is_link = admitted.follows and all(loan.worktree for loan in admitted.loans)
    below = [commit for loan in admitted.loans for commit in loan.commits] if is_link else []
    onto = below[-1] if below else admitted.default_tip
    replayed = replay(project, admitted, onto, below, regenerate=regenerated_files.skip)
    notices = (*replayed.notices, *(["It would first wait for review."] if is_held else []))
    landed = Landed(commit=replayed.tip, commits=replayed.commits, notices=notices, resolved=replayed.resolved)
    return cleanup.describe_finish(project, admitted.request, landed)
