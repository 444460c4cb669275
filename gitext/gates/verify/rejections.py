"""Stops a rejected change at this clone's gates, whether or not the config asks for approvals."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.gates.verify.span import Span, error_for
from gitext.gates.verify.verdicts import find_rejections, has_verdicts
from gitext.git.history import Commit
from gitext.project.config.model import Config
from gitext.project.project import Project


def refuse_rejected(
    project: Project, commits: Sequence[Commit], config: Config, base: str | None, outcome: str
) -> None:
    """Raises if a rejection of one of the commits stands. `outcome` begins the error's message.

    In this clone, an override that `finish` recorded counts without a signature.
    """
    if not (commits and has_verdicts(project)):
        return

    span = Span(project, base, commits[-1].id, config, list(commits))
    overridden = {commit for override in span.overrides for commit in override.commits}
    span.judged = [commit for commit in commits if commit.id not in overridden]
    if findings := find_rejections(span):
        raise error_for(findings).replace(message=f"{outcome}: a reviewer's rejection stands.")
