"""Completes what earlier commands have left: postponed records, approved branches, and what a dead lander had.

`leftovers` tells when there is any of that, and runs this module as a process.
"""

from __future__ import annotations

import contextlib
import json

from gitext.errors import GitextError
from gitext.git import objects
from gitext.project import candidate_journal, own_programs, review_holds
from gitext.project.console import Console
from gitext.project.project import Project
from gitext.workflow.lander import process
from gitext.workflow.landing import branch_move, candidate_process, holding


def main(order: str) -> None:
    """Does the chore that the order names. The command that asked has its own job, which no failure here undoes."""
    asked = json.loads(order)
    console = Console()
    chores = {"records": branch_move.retry_records_if_idle, "queue": revive_lander, "candidates": sweep_candidates}
    with contextlib.suppress(OSError, GitextError, KeyboardInterrupt):
        chores[asked["chore"]](Project(own_programs.open_repository(asked), console))
    console.end_progress()
    objects.close_readers()


def sweep_candidates(home: Project) -> None:
    """Has the abandoned candidate branches deleted. The command that asked does not wait for the network."""
    for noted in candidate_journal.list_abandoned(home):
        candidate_journal.postpone(home, noted)
    candidate_process.start(home, None)


def revive_lander(home: Project) -> None:
    """Queues the held branches that are approved, and starts a lander for each target that needs one."""
    with contextlib.suppress(OSError, GitextError):
        if (news := review_holds.find_news(home)) and holding.settle_holds(home):
            review_holds.note_seen(home, news)
    with contextlib.suppress(OSError, GitextError):
        for view in home.list_views():
            process.ensure_running(view)
