"""Lets every command notice what earlier ones have left undone, at the cost of listing a few folders.

That is seldom the case, and completing it takes all of the landing code, so `upkeep` does it in a process of its own.
"""

from __future__ import annotations

import contextlib
import subprocess
from typing import Literal

from gitext import locks
from gitext.errors import GitextError
from gitext.project import candidate_journal, own_programs, review_holds
from gitext.project.project import Project
from gitext.project.records import postponed
from gitext.workflow.landing.ticket_files import is_lander_needed


def retry_postponed_records(project: Project) -> None:
    """Writes the records that git could not store. A command that cannot write them can still do its own job."""
    with contextlib.suppress(OSError, GitextError):
        if postponed.read_all(project):
            _run_upkeep(project, "records")


def revive_lander(project: Project) -> None:
    """Queues what has been approved, replaces a lander that has died, and deletes the candidates that it left.

    A command that cannot has done its job.
    """
    with contextlib.suppress(OSError, GitextError):
        review_holds.sweep(project)
        if any(map(_has_unserved_tickets, project.list_views())) or _has_news_of_reviews(project):
            _run_upkeep(project, "queue")
        if candidate_journal.list_abandoned(project, only_due=True):
            _run_upkeep(project, "candidates")


def _has_unserved_tickets(view: Project) -> bool:
    return is_lander_needed(view) and not locks.is_held(view.lander_lock().path)


def _has_news_of_reviews(project: Project) -> bool:
    # The command may have removed the folder that it ran in.
    return bool(review_holds.list_all(project) and review_holds.find_news(project.from_home()))


def _run_upkeep(project: Project, chore: Literal["records", "queue", "candidates"]) -> None:
    order = {**own_programs.describe_project(project), "chore": chore}
    command = own_programs.spell_command("gitext.workflow.upkeep", order, title="gitext's upkeep")
    subprocess.run(command, cwd="/", stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=False)
